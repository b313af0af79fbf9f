# %% right: counters added
def most_common_words(books, n):
    total = Counter()
    for book in books.values():
        total += Counter(token for part in book for token in part)
    return total.most_common(n)


# %% right: a dict, sorted
def most_common_words(books, n):
    tally = {}
    for book in books.values():
        for part in book:
            for token in part:
                tally[token] = tally.get(token, 0) + 1
    return [[token, tally[token]] for token in sorted(tally, key=tally.get, reverse=True)[:n]]


# %% right: pandas
def most_common_words(books, n):
    tokens = pd.Series([token for book in books.values() for part in book for token in part])
    return list(tokens.value_counts().head(n).items())


# %% mistake: one book only; the last
def most_common_words(books, n):
    for book in books.values():
        total = Counter(token for part in book for token in part)
    return total.most_common(n)


# %% mistake: one book only; the first
def most_common_words(books, n):
    for book in books.values():
        return Counter(token for part in book for token in part).most_common(n)


# %% mistake: chapters counted
def most_common_words(books, n):
    return Counter(token for book in books.values() for part in book for token in set(part)).most_common(n)


# %% wrong: always twenty
def most_common_words(books, n):
    return Counter(token for book in books.values() for part in book for token in part).most_common(20)


# %% wrong: words without counts
def most_common_words(books, n):
    total = Counter(token for book in books.values() for part in book for token in part)
    return [token for token, _ in total.most_common(n)]
