# %% right: by the inverse of the distribution function
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = int(np.searchsorted(np.cumsum(probabilities), rng.random(), side="right"))
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return new, doc_topic, topic_word


# %% right: a multinomial draw, on copies
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    drawn = rng.multinomial(1, probabilities)
    change = drawn - (np.arange(len(drawn)) == old)
    n, m = doc_topic.copy(), topic_word.copy()
    n[d] += change
    m[:, w] += change
    return [drawn.argmax(), n, m]


# %% right: a race of exponentials
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = np.argmax(probabilities / rng.exponential(size=len(probabilities)))
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return new, doc_topic, topic_word


# %% right: an array of one topic, from NumPy's global stream
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = np.random.choice(len(probabilities), size=1, p=probabilities)
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return new, doc_topic, topic_word


# %% mistake: argmax in place of a draw
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = np.argmax(probabilities)
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return new, doc_topic, topic_word


# %% mistake: probabilities ignored
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = rng.integers(len(probabilities))
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return new, doc_topic, topic_word


# %% mistake: old count not removed
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = rng.choice(len(probabilities), p=probabilities)
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return new, doc_topic, topic_word


# %% mistake: counts not updated
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = rng.choice(len(probabilities), p=probabilities)
    return new, doc_topic, topic_word


# %% wrong: only the document is updated
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = rng.choice(len(probabilities), p=probabilities)
    doc_topic[d, old] -= 1
    doc_topic[d, new] += 1
    return new, doc_topic, topic_word


# %% wrong: one indexed update, which fails when the word stays
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = rng.choice(len(probabilities), p=probabilities)
    doc_topic[d, [old, new]] += [-1, 1]
    topic_word[[old, new], w] += [-1, 1]
    return new, doc_topic, topic_word


# %% wrong: returns a second draw
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = rng.choice(len(probabilities), p=probabilities)
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return rng.choice(len(probabilities), p=probabilities), doc_topic, topic_word


# %% wrong: a new generator with one seed at every step
def resample_topic(d, w, old, doc_topic, topic_word, probabilities, rng):
    new = np.random.default_rng(1).choice(len(probabilities), p=probabilities)
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    doc_topic[d, new] += 1
    topic_word[new, w] += 1
    return new, doc_topic, topic_word
