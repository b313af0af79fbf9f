# %% right: on copies of the tables
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights / weights.sum()


# %% right: a loop over the topics
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    weights = []
    for t, row in enumerate(topic_word):
        own = 1 if t == old else 0
        weights.append((doc_topic[d][t] - own + alpha) * (row[w] - own + beta) / (sum(row) - own + len(row) * beta))
    return [weight / sum(weights) for weight in weights]


# %% right: taken out and put back, through theta and phi
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    doc_topic[d, old] -= 1
    topic_word[old, w] -= 1
    theta = (doc_topic[d] + alpha) / (doc_topic[d] + alpha).sum()
    phi = (topic_word + beta) / (topic_word + beta).sum(axis=1, keepdims=True)
    doc_topic[d, old] += 1
    topic_word[old, w] += 1
    return pd.Series(theta * phi[:, w] / (theta @ phi[:, w]))


# %% right: as a ratio of marginal likelihoods
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    from scipy.special import gammaln, softmax

    logs = []
    for t in range(len(topic_word)):
        n, m = doc_topic[d] + float(alpha), topic_word + float(beta)
        for topic, change in ((old, -1), (t, 1)):
            n[topic] += change
            m[topic, w] += change
        logs.append(gammaln(n).sum() + gammaln(m).sum() - gammaln(m.sum(axis=1)).sum())
    return softmax(logs)


# %% mistake: own count not removed
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic, topic_word
    weights = (n[d] + alpha) * (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights / weights.sum()


# %% mistake: own count partly removed; still in the topic's total
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / (topic_word + beta).sum(axis=1)
    return weights / weights.sum()


# %% mistake: own count partly removed; still in the document
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (doc_topic[d] + alpha) * (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights / weights.sum()


# %% mistake: own count partly removed; out of the document alone
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word
    n[d, old] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights / weights.sum()


# %% mistake: V beta forgotten; no prior in the total
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / m.sum(axis=1)
    return weights / weights.sum()


# %% mistake: V beta forgotten; beta only once
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / (m.sum(axis=1) + beta)
    return weights / weights.sum()


# %% mistake: topics counted for V
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / (m.sum(axis=1) + len(m) * beta)
    return weights / weights.sum()


# %% mistake: topic's total dropped
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta)
    return weights / weights.sum()


# %% mistake: document term dropped
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights / weights.sum()


# %% mistake: alpha and beta swapped
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + beta) * (m[:, w] + alpha) / (m + alpha).sum(axis=1)
    return weights / weights.sum()


# %% mistake: not normalised
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights


# %% wrong: the tables are left short of a word
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic, topic_word
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) * (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights / weights.sum()


# %% wrong: the factors are added
def topic_probabilities(d, w, old, doc_topic, topic_word, alpha, beta):
    n, m = doc_topic.copy(), topic_word.copy()
    n[d, old] -= 1
    m[old, w] -= 1
    weights = (n[d] + alpha) + (m[:, w] + beta) / (m + beta).sum(axis=1)
    return weights / weights.sum()
