# %% right: Nelder-Mead
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.expit(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).sum() + (line @ line) / (2 * prior_sd**2)

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% right: Newton's method
def logistic_mode(x, failed, prior_sd):
    design, line = np.column_stack([np.ones(len(x)), x]), np.zeros(2)
    for _ in range(25):
        p = 1 / (1 + np.exp(-design @ line))
        curvature = (design.T * p * (1 - p)) @ design + np.eye(2) / prior_sd**2
        line = line + np.linalg.solve(curvature, design.T @ (failed - p) - line / prior_sd**2)
    return line


# %% right: a root of the gradient, rounded
def logistic_mode(x, failed, prior_sd):
    def gradient(line):
        errors = failed - special.expit(line[0] + line[1] * x)
        return np.array([errors.sum(), errors @ x]) - line / prior_sd**2

    return optimize.root(gradient, [0, 0]).x.round(3).tolist()


# %% mistake: prior ignored
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.expit(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).sum()

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% mistake: prior sd used as a variance
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.expit(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).sum() + (line @ line) / (2 * prior_sd)

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% mistake: half left out
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.expit(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).sum() + (line @ line) / prior_sd**2

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% mistake: outcomes swapped
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = 1 / (1 + np.exp(line[0] + line[1] * x))
        return -stats.bernoulli.logpmf(failed, p).sum() + (line @ line) / (2 * prior_sd**2)

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% wrong: slope first
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.expit(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).sum() + (line @ line) / (2 * prior_sd**2)

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x[::-1])


# %% wrong: the mean log-likelihood
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.expit(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).mean() + (line @ line) / (2 * prior_sd**2)

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% wrong: no prior on the intercept
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.expit(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).sum() + line[1] ** 2 / (2 * prior_sd**2)

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% wrong: a probit link
def logistic_mode(x, failed, prior_sd):
    def loss(line):
        p = special.ndtr(line[0] + line[1] * x)
        return -stats.bernoulli.logpmf(failed, p).sum() + (line @ line) / (2 * prior_sd**2)

    return tuple(optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x)


# %% equivalent: a sum is the same in either order
log_likelihood = np.sum(failed * log_odds - np.logaddexp(log_odds, 0))
