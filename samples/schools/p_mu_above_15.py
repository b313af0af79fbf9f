# %% right: the full ratio of the two priors
ratio = stats.truncnorm(-38 / 6, 2 / 6, 18, 6).pdf(posterior_draws["mu"]) / (1 / 40)
p_mu_above_15 = ratio[posterior_draws["mu"] > 15].sum() / ratio.sum()

# %% right: weights that sum to 1, with no constants
ratio = np.exp(-((posterior_draws["mu"] - 18) ** 2) / 72)
p_mu_above_15 = (ratio / ratio.sum()) @ (posterior_draws["mu"] > 15)

# %% right: a loop, rounded to four places
above = everything = 0
for effect in posterior_draws["mu"]:
    weight = np.exp(-0.5 * ((effect - 18) / 6) ** 2)
    everything += weight
    above += weight * (effect > 15)
p_mu_above_15 = round(above / everything, 4)

# %% mistake: draws not reweighted
p_mu_above_15 = (posterior_draws["mu"] > 15).mean()

# %% mistake: weights not normalised
ratio = stats.norm.pdf(posterior_draws["mu"], 18, 6)
p_mu_above_15 = np.mean(ratio * (posterior_draws["mu"] > 15))

# %% mistake: standard deviation used as a variance
ratio = stats.norm.pdf(posterior_draws["mu"], 18, np.sqrt(6))
p_mu_above_15 = np.average(posterior_draws["mu"] > 15, weights=ratio)

# %% mistake: variance used as a standard deviation
ratio = stats.norm.pdf(posterior_draws["mu"], 18, 36)
p_mu_above_15 = np.average(posterior_draws["mu"] > 15, weights=ratio)

# %% mistake: ratio upside down
ratio = (1 / 40) / stats.norm.pdf(posterior_draws["mu"], 18, 6)
p_mu_above_15 = np.average(posterior_draws["mu"] > 15, weights=ratio)

# %% mistake: inequality reversed
ratio = stats.norm.pdf(posterior_draws["mu"], 18, 6)
p_mu_above_15 = np.average(posterior_draws["mu"] < 15, weights=ratio)

# %% mistake: one chain only
first = posterior_draws.query("chain == 0")["mu"]
p_mu_above_15 = np.average(first > 15, weights=stats.norm.pdf(first, 18, 6))

# %% wrong: the firm's prior alone
p_mu_above_15 = stats.norm.sf(15, 18, 6)

# %% equivalent: mu is continuous, so no draw equals the threshold
p_mu_above_15 = np.average(posterior_draws['mu'] >= 15, weights=prior_ratio)
