# %% right: a row at a time
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        lower, upper = np.quantile(chains, [(1 - mass) / 2, (1 + mass) / 2])
        rows[name] = {"mean": np.mean(chains), "sd": np.std(chains), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T


# %% right: rows and columns in another order
def summarise(draws, mass):
    names = sorted(draws)
    values = np.array([draws[name].ravel() for name in names])
    upper, lower = np.percentile(values, [50 + 50 * mass, 50 - 50 * mass], axis=1)
    return pd.DataFrame({"upper": upper, "lower": lower, "sd": values.std(axis=1, ddof=1), "mean": values.mean(axis=1)}, index=names)


# %% right: by sorting the draws
def summarise(draws, mass):
    table = pd.DataFrame(columns=["mean", "sd", "lower", "upper"], dtype=float)
    for name in draws:
        ordered = np.sort(draws[name], axis=None)
        outside = int(len(ordered) * (1 - mass) / 2)
        table.loc[name] = ordered.mean(), ordered.std(), ordered[outside], ordered[-outside - 1]
    return table


# %% mistake: one chain only
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        chains = chains[0]
        lower, upper = np.quantile(chains, [(1 - mass) / 2, (1 + mass) / 2])
        rows[name] = {"mean": np.mean(chains), "sd": np.std(chains), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T


# %% mistake: tails not halved
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        lower, upper = np.quantile(chains, [1 - mass, mass])
        rows[name] = {"mean": np.mean(chains), "sd": np.std(chains), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T


# %% mistake: mass ignored
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        lower, upper = np.quantile(chains, [0.05, 0.95])
        rows[name] = {"mean": np.mean(chains), "sd": np.std(chains), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T


# %% wrong: the median
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        lower, upper = np.quantile(chains, [(1 - mass) / 2, (1 + mass) / 2])
        rows[name] = {"mean": np.median(chains), "sd": np.std(chains), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T


# %% wrong: the variance
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        lower, upper = np.quantile(chains, [(1 - mass) / 2, (1 + mass) / 2])
        rows[name] = {"mean": np.mean(chains), "sd": np.var(chains), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T


# %% wrong: a normal interval
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        lower, upper = np.mean(chains) + np.std(chains) * np.array(stats.norm.interval(mass))
        rows[name] = {"mean": np.mean(chains), "sd": np.std(chains), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T


# %% wrong: the spread within chains
def summarise(draws, mass):
    rows = {}
    for name, chains in draws.items():
        lower, upper = np.quantile(chains, [(1 - mass) / 2, (1 + mass) / 2])
        rows[name] = {"mean": np.mean(chains), "sd": np.std(chains, axis=1).mean(), "lower": lower, "upper": upper}
    return pd.DataFrame(rows).T
