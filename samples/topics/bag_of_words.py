# %% right: list.count
def bag_of_words(words, token2id):
    return [(number, words.count(token)) for token, number in sorted(token2id.items(), key=lambda pair: pair[1]) if token in words]


# %% right: np.unique
def bag_of_words(words, token2id):
    return np.column_stack(np.unique([token2id[token] for token in words if token in token2id], return_counts=True))


# %% right: a dict
def bag_of_words(words, token2id):
    tally = {}
    for number in map(token2id.get, words):
        if number is not None:
            tally[number] = tally.get(number, 0) + 1
    return [(number, tally[number]) for number in sorted(tally)]


# %% mistake: repeats lost
def bag_of_words(words, token2id):
    return sorted((token2id[token], 1) for token in set(words) if token in token2id)


# %% mistake: not sorted
def bag_of_words(words, token2id):
    return [(token2id[token], count) for token, count in Counter(words).items() if token in token2id]


# %% wrong: word 0 taken for unknown
def bag_of_words(words, token2id):
    return sorted(Counter(token2id[token] for token in words if token2id.get(token)).items())


# %% wrong: unknown words raise
def bag_of_words(words, token2id):
    return sorted(Counter(token2id[token] for token in words).items())


# %% wrong: zero counts kept
def bag_of_words(words, token2id):
    return sorted((number, words.count(token)) for token, number in token2id.items())
