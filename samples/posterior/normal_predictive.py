# %% right: the closed form
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(mean, np.sqrt(variance + sigma_squared), size)


# %% right: loop over draws
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return [rng.normal(rng.normal(mean, variance**0.5), sigma_squared**0.5) for _ in range(size)]


# %% right: inverse of the distribution function
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return stats.norm.ppf(rng.random(size), mean, (variance + sigma_squared) ** 0.5)


# %% right: two standard normals, as a column
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return mean + rng.standard_normal((size, 2)) @ np.sqrt([[variance], [sigma_squared]])


# %% right: the standard library
import random


def normal_predictive(mean, variance, sigma_squared, size, rng):
    return tuple(random.gauss(mean, (variance + sigma_squared) ** 0.5) for _ in range(size))


# %% mistake: plug-in predictive
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(mean, np.sqrt(sigma_squared), size)


# %% mistake: observation noise left out
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(mean, np.sqrt(variance), size)


# %% mistake: variance used as a standard deviation
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(rng.normal(mean, variance, size), sigma_squared)


# %% mistake: variance used as a standard deviation; in the closed form
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(mean, variance + sigma_squared, size)


# %% mistake: variance used as a standard deviation; for mu only
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(rng.normal(mean, variance, size), np.sqrt(sigma_squared))


# %% mistake: variance used as a standard deviation; for the noise only
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(rng.normal(mean, np.sqrt(variance), size), sigma_squared)


# %% mistake: standard deviations added
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(mean, np.sqrt(variance) + np.sqrt(sigma_squared), size)


# %% mistake: precision used as a scale
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(mean, 1 / (variance + sigma_squared), size)


# %% wrong: one mu for all draws
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return rng.normal(rng.normal(mean, np.sqrt(variance)), np.sqrt(sigma_squared), size)


# %% wrong: uniform noise of the right variance
def normal_predictive(mean, variance, sigma_squared, size, rng):
    return mean + np.sqrt(3 * (variance + sigma_squared)) * rng.uniform(-1, 1, size)
