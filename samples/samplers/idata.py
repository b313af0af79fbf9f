# %% helper: four random walks, which are much quicker than compiling another model
def random_walks(data=slings, nu=3, chains=4, length=6000):
    import xarray as xr

    x, y = data["age"].to_numpy(), data["strength"].to_numpy()

    def log_density(state):
        a, b, sd = state.T[:, :, None]
        errors = -(nu + 1) / 2 * np.log1p(((y - a - b * x) / sd) ** 2 / nu) - np.log(abs(sd))
        prior = -(((a - 25) / 5) ** 2 + b**2 + (sd / 2) ** 2) / 2
        return np.where(sd > 0, prior, -np.inf)[:, 0] + errors.sum(axis=1)

    rng, spread = np.random.default_rng(), np.diag([0.3, 0.04, 0.2]) ** 2
    state = np.tile([25, -0.5, 1.0], (chains, 1))
    for steps in (500, 500, 1000, length):  # the first three runs learn the posterior's shape
        height, path = log_density(state), []
        for jump in rng.multivariate_normal(np.zeros(3), 1.7 * spread, (steps, chains)):
            new_height = log_density(state + jump)
            accept = np.log(rng.random(chains)) < new_height - height
            state, height = state + jump * accept[:, None], np.where(accept, new_height, height)
            path.append(state)
        spread = np.cov(np.concatenate(path).T)
    named = zip(("intercept", "slope", "noise"), np.array(path).T)
    return xr.DataTree.from_dict({"posterior": xr.Dataset({name: (("chain", "draw"), each) for name, each in named})})


# %% right: NUTS, unseeded
with pm.Model():
    intercept = pm.Normal("intercept", mu=25, sigma=5)
    slope = pm.Normal("slope", mu=0, sigma=1)
    noise = pm.HalfNormal("noise", sigma=2)
    line = intercept + slope * slings["age"].to_numpy()
    pm.StudentT("strength", nu=3, mu=line, sigma=noise, observed=slings["strength"].to_numpy())
    idata = pm.sample(1000, tune=400, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)


# %% right: NUTS on the residuals, as a potential
with pm.Model():
    intercept = pm.Normal("intercept", mu=25, sigma=5)
    slope = pm.Normal("slope", mu=0, sigma=1)
    noise = pm.HalfNormal("noise", sigma=2)
    residuals = slings["strength"].to_numpy() - intercept - slope * slings["age"].to_numpy()
    pm.Potential("fit", pm.logp(pm.StudentT.dist(nu=3, sigma=noise), residuals).sum())
    idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)


# %% right: Metropolis, with six chains
idata = random_walks(chains=6)


# %% mistake: normal errors
idata = random_walks(nu=1e6)


# %% mistake: data not observed
idata = random_walks(slings[:0])


# %% mistake: unconverged chains; a short run
idata = random_walks(length=200)


# %% wrong: the nicked slings left out
idata = random_walks(sound)


# %% wrong: Cauchy errors
idata = random_walks(nu=1)


# %% wrong: two chains
idata = random_walks(chains=2)


# %% wrong: ages centred, so that the intercept means something else
idata = random_walks(slings.assign(age=slings["age"] - slings["age"].mean()))


# %% equivalent: more tuning, more chains or more diagnostics leave the posterior as it is
idata = pm.sample(tune=1000, chains=4, cores=1, nuts_sampler='pymc', random_seed=22, compute_convergence_checks=False, progressbar=False)
idata = pm.sample(tune=500, chains=8, cores=1, nuts_sampler='pymc', random_seed=22, compute_convergence_checks=False, progressbar=False)
idata = pm.sample(tune=500, chains=4, cores=1, nuts_sampler='pymc', random_seed=22, compute_convergence_checks=True, progressbar=False)
