# %% helper: the posterior on a grid
def from_grid(slope_scale=0.3, power=1):
    rng = np.random.default_rng(np.random.randint(2**31))
    axes = np.linspace(0, 2, 80), np.linspace(-0.4, 1.2, 80), np.linspace(0.25, 1.6, 80)
    a, b, s = np.meshgrid(*axes)
    squares = y @ y + len(y) * a**2 + x @ x * b**2 - 2 * (a * y.sum() + b * (x @ y) - a * b * x.sum())
    log_p = power * (-len(y) * np.log(s) - squares / (2 * s**2)) - (a**2 / 4 + (b / slope_scale) ** 2 + s**2) / 2
    weights = np.exp(log_p - log_p.max()).ravel()
    cells = rng.choice(weights.size, (4, 5000), p=weights / weights.sum())
    named = zip(["intercept", "slope", "noise"], (a, b, s), axes)
    return {name: grid.ravel()[cells] + rng.uniform(-0.5, 0.5, cells.shape) * np.diff(axis)[0] for name, grid, axis in named}


# %% right: NUTS on a standardised slope
with pm.Model():
    a = pm.Normal("intercept", 0, 2)
    b = pm.Deterministic("slope", 0.3 * pm.Normal("z"))
    s = pm.HalfNormal("noise", 1)
    pm.Normal("y", a + b * x, s, observed=y)
    idata = pm.sample(600, tune=400, chains=4, cores=1, progressbar=False)

# %% right: NUTS, through az.extract
import arviz as az

with pm.Model():
    a = pm.Normal("intercept", 0, 2)
    b = pm.Normal("slope", 0, 0.3)
    s = pm.TruncatedNormal("noise", 0, 1, lower=0)
    pm.Normal("y", a + b * x, s, observed=y)
    idata = pm.sample(600, tune=400, chains=4, cores=1, progressbar=False)
idata = az.extract(idata)

# %% right: 20,000 exact draws, in a dict
idata = from_grid()

# %% wrong: a flat prior on the slope
idata = from_grid(slope_scale=100)

# %% wrong: the data counted twice
idata = from_grid(power=2)

# %% wrong: a variance for the prior's standard deviation
idata = from_grid(slope_scale=0.09)
