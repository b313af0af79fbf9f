# %% right: count and divide
p_mu_above_5 = np.sum(posterior_draws["mu"] > 5) / len(posterior_draws)

# %% right: select the rows
p_mu_above_5 = len(posterior_draws.query("mu > 5")) / len(posterior_draws)

# %% right: average the chains' shares
shares = [np.mean(rows["mu"] > 5) for _, rows in posterior_draws.groupby("chain")]
p_mu_above_5 = sum(shares) / len(shares)

# %% right: rounded to four places
p_mu_above_5 = round(float(np.mean(posterior_draws["mu"] > 5)), 4)

# %% mistake: inequality reversed
p_mu_above_5 = (posterior_draws["mu"] < 5).mean()

# %% mistake: count in place of a share
p_mu_above_5 = (posterior_draws["mu"] > 5).sum()

# %% mistake: wrong threshold
p_mu_above_5 = (posterior_draws["mu"] > 15).mean()

# %% wrong: a percentage
p_mu_above_5 = 100 * (posterior_draws["mu"] > 5).mean()

# %% wrong: tests the mean, not each draw
p_mu_above_5 = float(posterior_draws["mu"].mean() > 5)

# %% equivalent: mu is continuous, so no draw equals the threshold
p_mu_above_5 = (posterior_draws['mu'] >= 5).mean()
