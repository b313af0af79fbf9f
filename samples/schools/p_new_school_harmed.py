# %% right: simulate a school for each row
def p_new_school_harmed(draws, rng):
    return (rng.normal(draws["mu"], draws["tau"]) < 0).mean()

# %% right: many schools for each row, by SciPy
def p_new_school_harmed(draws, rng):
    effects = stats.norm(draws["mu"], draws["tau"]).rvs((20, len(draws)), random_state=rng)
    return np.mean(effects < 0)

# %% right: a loop, with the error function
def p_new_school_harmed(draws, rng):
    from math import erfc, sqrt

    return sum(erfc(mu / tau / sqrt(2)) / 2 for mu, tau in zip(draws["mu"], draws["tau"])) / len(draws)

# %% mistake: spread between schools left out
def p_new_school_harmed(draws, rng):
    return (draws["mu"] < 0).mean()

# %% mistake: plug-in predictive
def p_new_school_harmed(draws, rng):
    return stats.norm.cdf(0, draws["mu"].mean(), draws["tau"].mean())

# %% mistake: existing schools used
def p_new_school_harmed(draws, rng):
    return (draws.filter(like="theta").to_numpy() < 0).mean()

# %% mistake: variance used as a standard deviation
def p_new_school_harmed(draws, rng):
    return (rng.normal(draws["mu"], draws["tau"] ** 2) < 0).mean()

# %% mistake: standard deviation used as a variance
def p_new_school_harmed(draws, rng):
    return stats.norm.cdf(0, draws["mu"], np.sqrt(draws["tau"])).mean()

# %% mistake: inequality reversed
def p_new_school_harmed(draws, rng):
    return stats.norm.sf(0, draws["mu"], draws["tau"]).mean()

# %% wrong: the measured gain, not the true effect
def p_new_school_harmed(draws, rng):
    return (rng.normal(draws["mu"], np.hypot(draws["tau"], sigma.mean())) < 0).mean()

# %% wrong: one normal with the total variance
def p_new_school_harmed(draws, rng):
    return stats.norm.cdf(0, draws["mu"].mean(), np.sqrt(draws["mu"].var() + (draws["tau"] ** 2).mean()))
