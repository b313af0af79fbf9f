# %% right: NumPy
school_a_effect = np.mean(posterior_draws["theta_A"].to_numpy())

# %% right: from the summary table
school_a_effect = posterior_draws.describe().loc["mean", "theta_A"]

# %% right: average the chains' means
school_a_effect = posterior_draws.groupby("chain")["theta_A"].mean().mean()

# %% mistake: raw estimate
school_a_effect = y[0]

# %% mistake: one chain only
school_a_effect = posterior_draws.query("chain == 0")["theta_A"].mean()

# %% mistake: median in place of mean
school_a_effect = posterior_draws["theta_A"].median()

# %% wrong: its uncertainty, not its size
school_a_effect = posterior_draws["theta_A"].std()

# %% wrong: the draws, not their mean
school_a_effect = posterior_draws["theta_A"]
