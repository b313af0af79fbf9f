# %% right: over a common denominator
def normal_posterior(data, sigma_squared, m, s_squared):
    denominator = len(data) * s_squared + sigma_squared
    mean = (s_squared * data.sum() + sigma_squared * m) / denominator
    return mean, s_squared * sigma_squared / denominator


# %% right: one measurement at a time, as a list
def normal_posterior(data, sigma_squared, m, s_squared):
    for y in data:
        gain = s_squared / (s_squared + sigma_squared)
        m, s_squared = m + gain * (y - m), (1 - gain) * s_squared
    return [m, s_squared]


# %% right: weighted average, as an array
def normal_posterior(data, sigma_squared, m, s_squared):
    weights = [1 / s_squared, data.size / sigma_squared]
    return np.array([np.average([m, data.mean()], weights=weights), 1 / sum(weights)])


# %% right: numerical integration
def normal_posterior(data, sigma_squared, m, s_squared):
    mus = np.linspace(-30, 30, 3001)
    log_density = -((mus - m) ** 2) / (2 * s_squared)
    log_density -= ((data[:, None] - mus) ** 2).sum(axis=0) / (2 * sigma_squared)
    weights = np.exp(log_density - log_density.max())
    mean = np.average(mus, weights=weights)
    return mean, np.average((mus - mean) ** 2, weights=weights)


# %% mistake: prior ignored
def normal_posterior(data, sigma_squared, m, s_squared):
    return data.mean(), sigma_squared / len(data)


# %% mistake: variance used as a standard deviation
def normal_posterior(data, sigma_squared, m, s_squared):
    variance = 1 / (1 / s_squared**2 + len(data) / sigma_squared**2)
    return variance * (m / s_squared**2 + data.sum() / sigma_squared**2), variance


# %% mistake: standard deviation used as a variance
def normal_posterior(data, sigma_squared, m, s_squared):
    variance = 1 / (1 / s_squared + len(data) / sigma_squared)
    return variance * (m / s_squared + data.sum() / sigma_squared), np.sqrt(variance)


# %% mistake: standard deviation used as a variance; in the update
def normal_posterior(data, sigma_squared, m, s_squared):
    s, sigma = s_squared**0.5, sigma_squared**0.5
    variance = 1 / (1 / s + len(data) / sigma)
    return variance * (m / s + data.sum() / sigma), variance


# %% mistake: precision used as a scale
def normal_posterior(data, sigma_squared, m, s_squared):
    precision = 1 / s_squared + len(data) / sigma_squared
    return (m / s_squared + data.sum() / sigma_squared) / precision, precision


# %% mistake: sample size left out
def normal_posterior(data, sigma_squared, m, s_squared):
    variance = 1 / (1 / s_squared + 1 / sigma_squared)
    return variance * (m / s_squared + data.mean() / sigma_squared), variance


# %% mistake: variances swapped
def normal_posterior(data, sigma_squared, m, s_squared):
    variance = 1 / (1 / sigma_squared + len(data) / s_squared)
    return variance * (m / sigma_squared + data.sum() / s_squared), variance


# %% wrong: the mean in place of the sum
def normal_posterior(data, sigma_squared, m, s_squared):
    variance = 1 / (1 / s_squared + len(data) / sigma_squared)
    return variance * (m / s_squared + data.mean() / sigma_squared), variance


# %% wrong: prior mean taken as zero
def normal_posterior(data, sigma_squared, m, s_squared):
    variance = 1 / (1 / s_squared + len(data) / sigma_squared)
    return variance * data.sum() / sigma_squared, variance
