# %% right: a frame, with the columns in another order
def normal_gamma(shape, rate, size, rng):
    precision = stats.gamma(shape, scale=1 / rate).rvs(size, random_state=rng)
    return pd.DataFrame({"precision": precision, "mean": rng.standard_normal(size) / np.sqrt(precision)})


# %% right: a list of pairs
def normal_gamma(shape, rate, size, rng):
    return [(rng.normal(0, p**-0.5), p) for p in rng.chisquare(2 * shape, size) / (2 * rate)]


# %% right: the mean first, as a pair of arrays
def normal_gamma(shape, rate, size, rng):
    mean = rng.standard_t(2 * shape, size) * np.sqrt(rate / shape)
    return mean, rng.gamma(shape + 0.5, 1 / (rate + mean**2 / 2))


# %% mistake: wrong dependence; the right marginals, drawn apart
def normal_gamma(shape, rate, size, rng):
    return rng.standard_t(2 * shape, size) * np.sqrt(rate / shape), rng.gamma(shape, 1 / rate, size)


# %% mistake: too little spread; the precision plugged in
def normal_gamma(shape, rate, size, rng):
    return {"mean": rng.normal(0, np.sqrt(rate / shape), size), "precision": rng.gamma(shape, 1 / rate, size)}


# %% wrong: the names swapped
def normal_gamma(shape, rate, size, rng):
    precision = rng.gamma(shape, 1 / rate, size)
    return {"precision": rng.normal(0, precision**-0.5), "mean": precision}


# %% wrong: a variance for a standard deviation
def normal_gamma(shape, rate, size, rng):
    precision = rng.gamma(shape, 1 / rate, size)
    return np.c_[rng.normal(0, 1 / precision), precision]
