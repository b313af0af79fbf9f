# %% right: loop over draws
def beta_binomial_predictive(a, b, N, size, rng):
    draws = []
    for _ in range(size):
        theta = rng.beta(a, b)
        draws.append(rng.binomial(N, theta))
    return draws


# %% right: SciPy's beta-binomial
def beta_binomial_predictive(a, b, N, size, rng):
    return stats.betabinom.rvs(N, a, b, size=size, random_state=rng)


# %% right: every flip, as a column
def beta_binomial_predictive(a, b, N, size, rng):
    thetas = rng.beta(a, b, size=(size, 1))
    return (rng.random((size, N)) < thetas).sum(axis=1, keepdims=True)


# %% right: Polya's urn
def beta_binomial_predictive(a, b, N, size, rng):
    heads = np.zeros(size)
    for flip in range(N):
        heads += rng.random(size) < (a + heads) / (a + b + flip)
    return heads


# %% right: NumPy's global stream
def beta_binomial_predictive(a, b, N, size, rng):
    return np.random.binomial(N, np.random.beta(a, b, size))


# %% mistake: plug-in predictive
def beta_binomial_predictive(a, b, N, size, rng):
    return rng.binomial(N, a / (a + b), size=size)


# %% mistake: heads and tails swapped
def beta_binomial_predictive(a, b, N, size, rng):
    return rng.binomial(N, rng.beta(b, a, size=size))


# %% mistake: observation noise left out
def beta_binomial_predictive(a, b, N, size, rng):
    return rng.beta(a, b, size=size)


# %% mistake: observation noise left out; expected heads
def beta_binomial_predictive(a, b, N, size, rng):
    return N * rng.beta(a, b, size=size)


# %% wrong: expected heads, rounded
def beta_binomial_predictive(a, b, N, size, rng):
    return np.round(N * rng.beta(a, b, size=size))


# %% wrong: one theta for all draws
def beta_binomial_predictive(a, b, N, size, rng):
    return rng.binomial(N, rng.beta(a, b), size=size)


# %% wrong: a flat prior added again
def beta_binomial_predictive(a, b, N, size, rng):
    return rng.binomial(N, rng.beta(a + 1, b + 1, size=size))


# %% wrong: always ten flips
def beta_binomial_predictive(a, b, N, size, rng):
    return rng.binomial(10, rng.beta(a, b, size=size))


# %% wrong: always 400 draws
def beta_binomial_predictive(a, b, N, size, rng):
    return rng.binomial(N, rng.beta(a, b, size=400))
