# %% right: each conditional written out
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2 + 1 / prior_sd**2
    p_b = np.sum(x**2) / noise**2 + 1 / prior_sd**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ (y - new_a) / noise**2 / p_b, 1 / np.sqrt(p_b))
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% right: the slope first, from the precision matrix
def gibbs(x, y, noise, prior_sd, start, size, rng):
    design = np.column_stack([np.ones_like(x), x])
    precision = design.T @ design / noise**2 + np.eye(2) / prior_sd**2
    pull = design.T @ y / noise**2
    state, path = list(start), []
    for shocks in rng.standard_normal((size, 2)):
        for i in (1, 0):
            state[i] = (pull[i] - precision[0, 1] * state[1 - i]) / precision[i, i] + shocks[i] / precision[i, i] ** 0.5
        path.append(state.copy())
    return {"slope": np.array(path)[:, 1], "intercept": np.array(path)[:, 0]}


# %% right: sums worked out once, and a data frame
def gibbs(x, y, noise, prior_sd, start, size, rng):
    ridge = (noise / prior_sd) ** 2
    n, sx, sxx, sy, sxy = len(x) + ridge, sum(x), sum(x * x) + ridge, sum(y), sum(x * y)
    b, rows = start[1], []
    for _ in range(size):
        a = rng.normal((sy - b * sx) / n, noise / n**0.5)
        b = rng.normal((sxy - a * sx) / sxx, noise / sxx**0.5)
        rows.append((a, b))
    return pd.DataFrame(rows, columns=["intercept", "slope"])


# %% mistake: old value used
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2 + 1 / prior_sd**2
    p_b = np.sum(x**2) / noise**2 + 1 / prior_sd**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ (y - a) / noise**2 / p_b, 1 / np.sqrt(p_b))
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% mistake: prior ignored
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2
    p_b = np.sum(x**2) / noise**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ (y - new_a) / noise**2 / p_b, 1 / np.sqrt(p_b))
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% mistake: noise used as a variance
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise + 1 / prior_sd**2
    p_b = np.sum(x**2) / noise + 1 / prior_sd**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ (y - new_a) / noise / p_b, 1 / np.sqrt(p_b))
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% mistake: prior sd used as a variance
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2 + 1 / prior_sd
    p_b = np.sum(x**2) / noise**2 + 1 / prior_sd
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ (y - new_a) / noise**2 / p_b, 1 / np.sqrt(p_b))
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% wrong: a variance given to `rng.normal`
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2 + 1 / prior_sd**2
    p_b = np.sum(x**2) / noise**2 + 1 / prior_sd**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / p_a)
        b = rng.normal(x @ (y - new_a) / noise**2 / p_b, 1 / p_b)
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% wrong: the intercept's precision for both
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2 + 1 / prior_sd**2
    p_b = len(x) / noise**2 + 1 / prior_sd**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ (y - new_a) / noise**2 / p_b, 1 / np.sqrt(p_b))
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% wrong: the intercept is not subtracted
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2 + 1 / prior_sd**2
    p_b = np.sum(x**2) / noise**2 + 1 / prior_sd**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ y / noise**2 / p_b, 1 / np.sqrt(p_b))
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}


# %% wrong: the slope is set to its conditional mean
def gibbs(x, y, noise, prior_sd, start, size, rng):
    a, b = start
    p_a = len(x) / noise**2 + 1 / prior_sd**2
    p_b = np.sum(x**2) / noise**2 + 1 / prior_sd**2
    intercepts, slopes = [], []
    for _ in range(size):
        new_a = rng.normal((y - b * x).sum() / noise**2 / p_a, 1 / np.sqrt(p_a))
        b = rng.normal(x @ (y - new_a) / noise**2 / p_b, 0)
        a = new_a
        intercepts.append(a)
        slopes.append(b)
    return {"intercept": intercepts, "slope": slopes}
