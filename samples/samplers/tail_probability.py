# %% right: densities written out
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-(x - threshold) / scale) / scale
    return np.mean(np.exp(log_density(x)) / q)


# %% right: a loop, through the inverse distribution function
def tail_probability(log_density, threshold, scale, size, rng):
    total = 0.0
    for u in 1 - rng.random(size):
        total += np.exp(log_density(threshold - scale * np.log(u))) * scale / u
    return total / size


# %% right: in logarithms throughout
def tail_probability(log_density, threshold, scale, size, rng):
    excess = rng.standard_exponential(size)
    log_weights = log_density(threshold + scale * excess) + excess + np.log(scale)
    return float(np.exp(special.logsumexp(log_weights) - np.log(size)))


# %% mistake: proposal density left out
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-(x - threshold) / scale) / scale
    return np.mean(np.exp(log_density(x)))


# %% mistake: proposal not normalised
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-(x - threshold) / scale)
    return np.mean(np.exp(log_density(x)) / q)


# %% mistake: proposal density not shifted
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-x / scale) / scale
    return np.mean(np.exp(log_density(x)) / q)


# %% mistake: weights dropped or normalised; self-normalised
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-(x - threshold) / scale) / scale
    weights = np.exp(log_density(x)) / q
    return np.sum(weights * (x > threshold)) / np.sum(weights)


# %% wrong: draws with `scale` as a rate
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(1 / scale, size)
    q = np.exp(-(x - threshold) / scale) / scale
    return np.mean(np.exp(log_density(x)) / q)


# %% wrong: the weights upside down
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-(x - threshold) / scale) / scale
    return np.mean(q / np.exp(log_density(x)))


# %% wrong: a sum
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-(x - threshold) / scale) / scale
    return np.sum(np.exp(log_density(x)) / q)


# %% wrong: the median weight
def tail_probability(log_density, threshold, scale, size, rng):
    x = threshold + rng.exponential(scale, size)
    q = np.exp(-(x - threshold) / scale) / scale
    return np.median(np.exp(log_density(x)) / q)


# %% wrong: always zero
def tail_probability(log_density, threshold, scale, size, rng):
    return 0.0
