# %% right: no seed, more passes
def recover_topics(corpus, n_topics):
    return LdaModel(corpus, num_topics=n_topics, passes=15, iterations=20, eval_every=None).get_topics()


# %% right: the better of two starts
def recover_topics(corpus, n_topics):
    fits = [LdaModel(corpus, n_topics, passes=10, iterations=10, random_state=seed, eval_every=None) for seed in (1, 2)]
    return max(fits, key=lambda fit: fit.bound(corpus)).get_topics().tolist()


# %% right: EM by hand
def recover_topics(corpus, n_topics):
    counts = np.zeros((len(corpus), 1 + max(number for bag in corpus for number, _ in bag)))
    for row, bag in zip(counts, corpus):
        for number, count in bag:
            row[number] = count
    mix = np.random.dirichlet(np.ones(n_topics), len(counts))
    topics = np.random.dirichlet(np.ones(counts.shape[1]), n_topics)
    for _ in range(100):
        ratio = counts / (mix @ topics)
        mix, topics = mix * (ratio @ topics.T) + 0.1, topics * (mix.T @ ratio) + 0.1
        mix, topics = mix / mix.sum(axis=1, keepdims=True), topics / topics.sum(axis=1, keepdims=True)
    return topics


# %% mistake: untrained model
def recover_topics(corpus, n_topics):
    numbers = {number: str(number) for bag in corpus for number, _ in bag}
    return LdaModel(num_topics=n_topics, id2word=numbers).get_topics()


# %% mistake: wrong topic count
def recover_topics(corpus, n_topics):
    return LdaModel(corpus, num_topics=7, passes=2, eval_every=None).get_topics()


# %% wrong: transposed
def recover_topics(corpus, n_topics):
    return LdaModel(corpus, num_topics=n_topics, passes=10, eval_every=None).get_topics().T


# %% wrong: stopped after one step
def recover_topics(corpus, n_topics):
    return LdaModel(corpus, num_topics=n_topics, iterations=1, eval_every=None).get_topics()


# %% wrong: each topic's words in order of weight
def recover_topics(corpus, n_topics):
    matrix = LdaModel(corpus, num_topics=n_topics, passes=3, iterations=10, eval_every=None).get_topics()
    return -np.sort(-matrix, axis=1)


# %% equivalent: the exercise asks for at least 10 passes
fitted = LdaModel(corpus, num_topics=n_topics, passes=20, random_state=0, eval_every=None)
