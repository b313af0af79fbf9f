# %% right: word by word
def generate_document(theta, phi, n_words, rng):
    words = []
    for _ in range(n_words):
        topic = rng.choice(len(theta), p=theta)
        words.append(rng.choice(phi.shape[1], p=phi[topic]))
    return words


# %% right: topics summed out
def generate_document(theta, phi, n_words, rng):
    return rng.choice(phi.shape[1], size=n_words, p=theta @ phi)


# %% right: multinomials of one draw
def generate_document(theta, phi, n_words, rng):
    topics = rng.multinomial(1, theta, size=n_words).argmax(axis=1)
    return tuple(int(rng.multinomial(1, phi[topic]).argmax()) for topic in topics)


# %% right: inverse CDF, as a Series
def generate_document(theta, phi, n_words, rng):
    topics = np.searchsorted(np.cumsum(theta), rng.random(n_words))
    return pd.Series((rng.random((n_words, 1)) > np.cumsum(phi, axis=1)[topics]).sum(axis=1))


# %% right: counts, then a shuffle
def generate_document(theta, phi, n_words, rng):
    counts = sum(rng.multinomial(n, row) for n, row in zip(rng.multinomial(n_words, theta), phi))
    return rng.permutation(np.repeat(np.arange(len(counts)), counts))


# %% mistake: one topic for a whole document
def generate_document(theta, phi, n_words, rng):
    topic = rng.choice(len(theta), p=theta)
    return rng.choice(phi.shape[1], size=n_words, p=phi[topic])


# %% mistake: one topic for a whole document; the heaviest
def generate_document(theta, phi, n_words, rng):
    return rng.choice(phi.shape[1], size=n_words, p=phi[np.argmax(theta)])


# %% mistake: topic weights ignored
def generate_document(theta, phi, n_words, rng):
    return rng.choice(phi.shape[1], size=n_words, p=phi.mean(axis=0))


# %% mistake: likeliest word only
def generate_document(theta, phi, n_words, rng):
    return phi.argmax(axis=1)[rng.choice(len(theta), size=n_words, p=theta)]


# %% wrong: topics in place of words
def generate_document(theta, phi, n_words, rng):
    return rng.choice(len(theta), size=n_words, p=theta)


# %% wrong: one word short
def generate_document(theta, phi, n_words, rng):
    return rng.choice(phi.shape[1], size=n_words - 1, p=theta @ phi)


# %% wrong: topics shared out, not drawn
def generate_document(theta, phi, n_words, rng):
    topics = np.searchsorted(np.cumsum(theta), (np.arange(n_words) + 0.5) / n_words)
    return [rng.choice(phi.shape[1], p=phi[topic]) for topic in topics]
