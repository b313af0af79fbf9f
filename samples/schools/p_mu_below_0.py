# %% helper: the mean and the standard deviation of mu, given tau
def given_tau(t):
    w = 1 / (sigma**2 + t**2)
    return np.average(y, weights=w), np.sqrt(1 / w.sum())

# %% right: a loop over the draws
p_mu_below_0 = np.mean([stats.norm.cdf(0, *given_tau(t)) for t in posterior_draws["tau"]])

# %% right: with the prior's limits
centre, width = np.transpose([given_tau(t) for t in posterior_draws["tau"]])
p_mu_below_0 = stats.truncnorm.cdf(0, (-20 - centre) / width, (20 - centre) / width, centre, width).mean()

# %% right: by the error function, rounded to six places
from math import erfc

chances = posterior_draws["tau"].map(given_tau).map(lambda pair: erfc(pair[0] / pair[1] / 2**0.5) / 2)
p_mu_below_0 = round(chances.mean(), 6)

# %% mistake: share of draws
p_mu_below_0 = (posterior_draws["mu"] < 0).mean()

# %% mistake: plug-in tau
p_mu_below_0 = stats.norm.cdf(0, *given_tau(posterior_draws["tau"].mean()))

# %% mistake: tau left out
p_mu_below_0 = stats.norm.cdf(0, *given_tau(0))

# %% mistake: variance used as a standard deviation
centre, width = np.transpose([given_tau(t) for t in posterior_draws["tau"]])
p_mu_below_0 = stats.norm.cdf(0, centre, width**2).mean()

# %% mistake: inequality reversed
centre, width = np.transpose([given_tau(t) for t in posterior_draws["tau"]])
p_mu_below_0 = stats.norm.sf(0, centre, width).mean()

# %% mistake: one chain only
centre, width = np.transpose([given_tau(t) for t in posterior_draws.query("chain == 0")["tau"]])
p_mu_below_0 = stats.norm.cdf(0, centre, width).mean()

# %% wrong: one normal fitted to the draws of mu
p_mu_below_0 = stats.norm.cdf(0, posterior_draws["mu"].mean(), posterior_draws["mu"].std())

# %% wrong: the chance for a new school
p_mu_below_0 = stats.norm.cdf(0, posterior_draws["mu"], posterior_draws["tau"]).mean()
