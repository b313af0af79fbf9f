# %% right: a loop
def clean(text, stop_words):
    kept = []
    for token in tokenizer.tokenize(text):
        token = token.lower()
        if token in stop_words:
            continue
        kept.append(token)
    return kept


# %% right: re and filter
def clean(text, stop_words):
    return filter(lambda token: token not in stop_words, re.findall(r"[\w']+", text.lower()))


# %% right: an array
def clean(text, stop_words):
    tokens = np.array(tokenizer.tokenize(text.casefold()))
    return tokens[~np.isin(tokens, list(stop_words))]


# %% mistake: stop words kept
def clean(text, stop_words):
    return tokenizer.tokenize(text.lower())


# %% mistake: capitals kept
def clean(text, stop_words):
    return [token for token in tokenizer.tokenize(text) if token not in stop_words]


# %% mistake: lowered after filtering
def clean(text, stop_words):
    return [token.lower() for token in tokenizer.tokenize(text) if token not in stop_words]


# %% wrong: split at spaces
def clean(text, stop_words):
    return [token for token in text.lower().replace(",", "").split() if token not in stop_words]


# %% wrong: a set
def clean(text, stop_words):
    return set(tokenizer.tokenize(text.lower())) - stop_words


# %% wrong: gensim's list, not the argument
def clean(text, stop_words):
    return [token for token in tokenizer.tokenize(text.lower()) if token not in STOPWORDS]
