# %% right: from the other tail
upper_limit = stats.beta.isf(0.05, 9, 5)

# %% right: by a root finder, in a list
upper_limit = [optimize.brentq(lambda t: stats.beta.cdf(t, 9, 5) - 0.95, 0, 1)]

# %% right: from an interval, in a series
upper_limit = pd.Series({"upper": stats.beta(9, 5).interval(0.9)[1]})

# %% wrong: no prior
upper_limit = stats.beta(7, 3).ppf(0.95)

# %% wrong: the whole interval
upper_limit = stats.beta(9, 5).interval(0.9)

# %% wrong: as text
upper_limit = "about 0.83"
