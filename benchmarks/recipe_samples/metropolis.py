# %% right: uniform steps, as a list
def metropolis(log_density, start, size, rng):
    chain, here = [], start
    for _ in range(size):
        new = here + rng.uniform(-2.5, 2.5)
        if np.log(rng.random()) < log_density(new) - log_density(here):
            here = new
        chain.append(here)
    return chain


# %% right: its own seed, as a series
def metropolis(log_density, start, size, rng):
    rng = np.random.default_rng(42)
    chain, here = [], start
    for _ in range(size):
        new = here + rng.normal(0, 2)
        if np.log(rng.random()) < log_density(new) - log_density(here):
            here = new
        chain.append(here)
    return pd.Series(chain)


# %% right: the global stream, short steps, and a burn-in dropped
def metropolis(log_density, start, size, rng):
    chain, here = [], start
    for _ in range(size):
        new = here + np.random.normal(0, 0.8)
        if np.random.rand() < np.exp(log_density(new) - log_density(here)):
            here = new
        chain.append(here)
    return np.array(chain)[1000:, None]


# %% mistake: rejections dropped
def metropolis(log_density, start, size, rng):
    chain, here = [], start
    for _ in range(size):
        new = here + rng.normal(0, 1.2)
        if np.log(rng.random()) < log_density(new) - log_density(here):
            here = new
            chain.append(here)
    return chain


# %% wrong: a ratio of logarithms
def metropolis(log_density, start, size, rng):
    chain, here = [], start
    for _ in range(size):
        new = here + rng.normal(0, 2)
        if rng.random() < log_density(new) / log_density(here):
            here = new
        chain.append(here)
    return chain


# %% wrong: a lopsided proposal, not corrected
def metropolis(log_density, start, size, rng):
    chain, here = [], start
    for _ in range(size):
        new = here + rng.normal(0.5, 1.5)
        if np.log(rng.random()) < log_density(new) - log_density(here):
            here = new
        chain.append(here)
    return chain


# %% wrong: it only climbs
def metropolis(log_density, start, size, rng):
    chain, here = [], start
    for _ in range(size):
        new = here + rng.normal(0, 2)
        if log_density(new) > log_density(here):
            here = new
        chain.append(here)
    return chain
