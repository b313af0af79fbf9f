# %% right: count and divide
p_mu_below_0 = np.sum(posterior_draws["mu"] < 0) / len(posterior_draws)

# %% right: select the rows
p_mu_below_0 = len(posterior_draws.query("mu < 0")) / len(posterior_draws)

# %% right: average the chains' shares
shares = [np.mean(rows["mu"] < 0) for _, rows in posterior_draws.groupby("chain")]
p_mu_below_0 = sum(shares) / len(shares)

# %% right: rounded to four places
p_mu_below_0 = round(float(np.mean(posterior_draws["mu"] < 0)), 4)

# %% mistake: inequality reversed
p_mu_below_0 = (posterior_draws["mu"] > 0).mean()

# %% mistake: count in place of a share
p_mu_below_0 = (posterior_draws["mu"] < 0).sum()

# %% wrong: asks it of tau
p_mu_below_0 = (posterior_draws["tau"] < 0).mean()

# %% wrong: a percentage
p_mu_below_0 = 100 * (posterior_draws["mu"] < 0).mean()

# %% wrong: tests the mean, not each draw
p_mu_below_0 = float(posterior_draws["mu"].mean() < 0)

# %% equivalent: mu is continuous, so no draw equals the threshold
p_mu_below_0 = (posterior_draws['mu'] <= 0).mean()
