# %% right: an exponential proposal
def tail(threshold, size, rng):
    excess = rng.exponential(1 / threshold, size)
    return np.mean(stats.norm.pdf(threshold + excess) / stats.expon.pdf(excess, scale=1 / threshold))


# %% right: the weights simplified
def tail(threshold, size, rng):
    z = threshold + rng.standard_normal(size)
    return np.exp(threshold**2 / 2 - threshold * z[z > threshold]).sum() / size


# %% right: a wider proposal, which is a little worse
def tail(threshold, size, rng):
    z = rng.normal(threshold, 1.5, size)
    return float(np.mean((z > threshold) * stats.norm.pdf(z) / stats.norm.pdf(z, threshold, 1.5)))


# %% wrong: plain Monte Carlo
def tail(threshold, size, rng):
    return np.mean(rng.normal(size=size) > threshold)


# %% wrong: averaged over the hits alone
def tail(threshold, size, rng):
    z = rng.normal(threshold, 1, size)
    return np.mean((stats.norm.pdf(z) / stats.norm.pdf(z, threshold))[z > threshold])


# %% wrong: 15% too large
def tail(threshold, size, rng):
    z = rng.normal(threshold, 1, size)
    return 1.15 * np.mean((z > threshold) * stats.norm.pdf(z) / stats.norm.pdf(z, threshold))


# %% wrong: negative
def tail(threshold, size, rng):
    return -0.001
