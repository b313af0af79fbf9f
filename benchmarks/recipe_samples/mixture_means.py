# %% right: EM, stopped at 1e-3
def mixture_means(data):
    means, old = np.array([data.max(), data.min()]), np.inf
    while np.abs(means - old).max() > 1e-3:
        shares = stats.norm.pdf(data[:, None], means)
        shares /= shares.sum(axis=1, keepdims=True)
        means, old = data @ shares / shares.sum(axis=0), means
    return means


# %% right: Nelder-Mead, as a tuple
def mixture_means(data):
    def loss(means):
        return -np.logaddexp(-((data - means[0]) ** 2) / 2, -((data - means[1]) ** 2) / 2).sum()

    return tuple(optimize.minimize(loss, [2, -2], method="Nelder-Mead").x)


# %% right: Powell, as a dict
def mixture_means(data):
    def loss(means):
        return -np.log(sum(np.exp(-((data - mean) ** 2) / 2) for mean in means)).sum()

    return dict(zip(["low", "high"], optimize.minimize(loss, [-1, 1], method="Powell", tol=1e-8).x))


# %% wrong: one mean for both
def mixture_means(data):
    return [data.mean()] * 2


# %% wrong: the wrong variance
def mixture_means(data):
    return optimize.minimize(lambda m: -np.log(stats.norm.pdf(data[:, None], m, 1.3).mean(axis=1)).sum(), [-1, 1]).x


# %% wrong: k-means
def mixture_means(data):
    means = np.array([-1.0, 1.0])
    for _ in range(50):
        means = np.array([data[data < means.mean()].mean(), data[data >= means.mean()].mean()])
    return means
