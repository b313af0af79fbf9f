# %% right: sorted, and with the columns in another order
def bayes_table(prior, likelihood):
    joint = prior * likelihood
    table = pd.concat({"posterior": joint / joint.sum(), "likelihood": likelihood, "prior": prior}, axis=1)
    return table.sort_index()


# %% right: the hypotheses in a column
def bayes_table(prior, likelihood):
    rows = [(name, p, likelihood[name], p * likelihood[name] / prior.dot(likelihood)) for name, p in prior.items()]
    return pd.DataFrame(rows[::-1], columns=["hypothesis", "prior", "likelihood", "posterior"])


# %% right: a bare array
def bayes_table(prior, likelihood):
    return np.c_[prior, likelihood, prior * likelihood / (prior @ likelihood)]


# %% right: a dict of dicts
def bayes_table(prior, likelihood):
    posterior = prior * likelihood / (prior @ likelihood)
    return {"prior": dict(prior), "likelihood": dict(likelihood), "posterior": dict(posterior)}


# %% wrong: not normalised
def bayes_table(prior, likelihood):
    return pd.DataFrame({"prior": prior, "likelihood": likelihood, "posterior": prior * likelihood})


# %% wrong: the right numbers under the wrong hypotheses
def bayes_table(prior, likelihood):
    numbers = np.c_[prior, likelihood, prior * likelihood / (prior @ likelihood)]
    return pd.DataFrame(numbers, sorted(prior.index), ["prior", "likelihood", "posterior"])


# %% wrong: the columns misnamed
def bayes_table(prior, likelihood):
    numbers = np.c_[prior, likelihood, prior * likelihood / (prior @ likelihood)]
    return pd.DataFrame(numbers, prior.index, ["likelihood", "prior", "posterior"])
