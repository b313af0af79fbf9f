# %% helper: four random walks on mu and tau, with theta drawn given them
def metropolis(variance=lambda tau: tau**2, tau_limit=10, tau_start=9, step=(7, 5)):
    def log_density(mu, tau):
        total = variance(tau)[:, None] + sigma**2
        log_prior = np.where((abs(mu) < 20) & (tau > 0) & (tau < tau_limit), 0, -np.inf)
        return log_prior - 0.5 * (np.log(total) + (y - mu[:, None]) ** 2 / total).sum(axis=1)

    rng = np.random.default_rng()
    state = rng.uniform([-10, 1], [15, tau_start], size=(4, 2))
    height, path = log_density(*state.T), []
    for _ in range(4300):
        proposal = state + rng.normal(0, step, size=(4, 2))
        new_height = log_density(*proposal.T)
        accept = np.log(rng.random(4)) < new_height - height
        state, height = np.where(accept[:, None], proposal, state), np.where(accept, new_height, height)
        path.append(state)
    mu, tau = np.array(path[300:]).T
    between, within = variance(tau)[..., None], sigma**2
    weight = between / (between + within)
    theta = rng.normal(weight * y + (1 - weight) * mu[..., None], np.sqrt(weight * within))
    return {"mu": mu, "tau": tau, "theta": theta}

# %% right: PyMC with named coordinates, on two cores
with pm.Model(coords={"school": schools}):
    mu = pm.Uniform("mu", lower=-20, upper=20)
    tau = pm.Uniform("tau", lower=0, upper=10)
    offset = pm.Normal("offset", dims="school")
    theta = pm.Deterministic("theta", mu + tau * offset, dims="school")
    pm.Normal("gain", mu=theta, sigma=sigma, observed=y, dims="school")
    idata = pm.sample(750, tune=500, chains=4, cores=2, nuts_sampler="pymc", progressbar=False)

# %% right: PyMC with theta integrated out, then drawn given mu and tau
with pm.Model():
    mu = pm.Uniform("mu", -20, 20)
    tau = pm.Uniform("tau", 0, 10)
    pm.Normal("y", mu, pm.math.sqrt(tau**2 + sigma**2), observed=y)
    noise = pm.Normal("noise", shape=8)
    weight = tau**2 / (tau**2 + sigma**2)
    pm.Deterministic("theta", mu + weight * (y - mu) + pm.math.sqrt(weight) * sigma * noise)
    idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)

# %% right: a long Gibbs run of the centred model, laid out as pyjags does
from scipy import special

rng = np.random.default_rng()
mu, tau = rng.uniform(-20, 20, 4), rng.uniform(1, 10, 4)
path = []
for _ in range(15_500):
    precision = 1 / sigma[:, None] ** 2 + 1 / tau**2
    theta = ((y / sigma**2)[:, None] + mu / tau**2) / precision + rng.normal(size=(8, 4)) / np.sqrt(precision)
    proposal = theta.mean(axis=0) + rng.normal(size=4) * tau / np.sqrt(8)
    mu = np.where(abs(proposal) < 20, proposal, mu)
    squares = ((theta - mu) ** 2).sum(axis=0)
    tau = np.sqrt(squares / special.chdtri(7, rng.random(4) * special.chdtrc(7, squares / 100)))
    path.append(np.vstack([mu, tau, theta]))
kept = np.stack(path[500:], axis=1)
idata = {"mu": kept[:1], "tau": kept[1:2], "theta": kept[2:]}

# %% right: random-walk Metropolis on mu and tau
idata = metropolis()

# %% right: independent draws from a grid
rng = np.random.default_rng()
mus, taus = (axis.ravel() for axis in np.meshgrid(np.arange(-19.9, 20, 0.2), np.arange(0.05, 10, 0.1)))
density = stats.norm.pdf(y, mus[:, None], np.hypot(taus[:, None], sigma)).prod(axis=1)
cell = rng.choice(len(density), size=(4, 1000), p=density / density.sum())
mu, tau = mus[cell], taus[cell]
variance = 1 / (1 / sigma**2 + 1 / tau[..., None] ** 2)
theta = rng.normal(variance * (y / sigma**2 + (mu / tau**2)[..., None]), np.sqrt(variance))
idata = {"mu": mu, "tau": tau, "theta": theta}

# %% mistake: wrong priors; PyMC, normal and half-Cauchy
with pm.Model():
    mu = pm.Normal("mu", 0, 10)
    tau = pm.HalfCauchy("tau", 5)
    eta = pm.Normal("eta", 0, 1, shape=8)
    theta = pm.Deterministic("theta", mu + tau * eta)
    pm.Normal("y", theta, sigma, observed=y)
    idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)

# %% mistake: wrong priors; Metropolis, tau only up to 5
idata = metropolis(tau_limit=5, tau_start=4, step=[7, 2.5])

# %% mistake: complete pooling; PyMC
with pm.Model():
    mu = pm.Uniform("mu", -20, 20)
    pm.Normal("y", mu, sigma, observed=y)
    idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)

# %% mistake: complete pooling; Metropolis, with a tau that does nothing
def log_density(effect):
    return np.where(abs(effect) < 20, -0.5 * (((y - effect[:, None]) / sigma) ** 2).sum(axis=1), -np.inf)


rng = np.random.default_rng()
state, path = rng.uniform(-10, 10, size=4), []
for _ in range(4300):
    proposal = state + rng.normal(0, 10, size=4)
    state = np.where(np.log(rng.random(4)) < log_density(proposal) - log_density(state), proposal, state)
    path.append(state)
kept = np.swapaxes(path[300:], 0, 1)
idata = {"mu": kept, "tau": rng.uniform(0, 10, kept.shape), "theta": np.repeat(kept[..., None], 8, axis=2)}

# %% mistake: no pooling; PyMC
with pm.Model():
    theta = pm.Normal("theta", 0, 100, shape=8)
    pm.Normal("y", theta, sigma, observed=y)
    idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)

# %% mistake: no pooling; Metropolis
def log_density(effect):
    return -0.5 * ((y - effect) / sigma) ** 2


rng = np.random.default_rng()
state, path = rng.uniform(-10, 10, size=(4, 8)), []
for _ in range(4300):
    proposal = state + rng.normal(0, 2.4 * sigma, size=(4, 8))
    state = np.where(np.log(rng.random((4, 8))) < log_density(proposal) - log_density(state), proposal, state)
    path.append(state)
kept = np.swapaxes(path[300:], 0, 1)
idata = {"theta": kept, "mu": kept.mean(axis=2), "tau": kept.std(axis=2)}

# %% mistake: precision used as a scale; PyMC, copied from the JAGS likelihood
with pm.Model():
    mu = pm.Uniform("mu", -20, 20)
    tau = pm.Uniform("tau", 0, 10)
    theta = pm.Normal("theta", mu, tau, shape=8, initval=y)
    pm.Normal("y", theta, 1 / sigma**2, observed=y)
    idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)

# %% mistake: precision used as a scale; Metropolis, between schools
idata = metropolis(variance=lambda tau: (1 / tau**2) ** 2)

# %% mistake: variance used as a standard deviation; PyMC
with pm.Model():
    mu = pm.Uniform("mu", -20, 20)
    tau = pm.Uniform("tau", 0, 10)
    eta = pm.Normal("eta", 0, 1, shape=8)
    theta = pm.Deterministic("theta", mu + tau * eta)
    pm.Normal("y", theta, sigma**2, observed=y)
    idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler="pymc", progressbar=False)

# %% mistake: variance used as a standard deviation; Metropolis, between schools
idata = metropolis(variance=lambda tau: (tau**2) ** 2, tau_start=4, step=[8, 2])

# %% mistake: standard deviation used as a variance
idata = metropolis(variance=lambda tau: abs(tau))

# %% mistake: scale used as a precision
idata = metropolis(variance=lambda tau: 1 / abs(tau))

# %% mistake: unconverged chains; the centred fit handed in
idata = centred

# %% mistake: unconverged chains; Metropolis with tiny steps
idata = metropolis(step=0.2)

# %% mistake: copied chains; two chains passed off as four
idata = metropolis()
idata = {name: values[[0, 1, 0, 1]] for name, values in idata.items()}

# %% mistake: constant chains
mu = np.repeat([[-2.0], [7.0], [12.0], [17.0]], 1000, axis=1)
idata = {"mu": mu, "tau": np.full_like(mu, 4.0), "theta": mu[..., None] + 0.1 * y}

# %% wrong: only two chains
idata = metropolis()
idata = {name: values[:2] for name, values in idata.items()}

# %% wrong: noise with the right means and spreads
rng = np.random.default_rng()
idata = {
    "mu": rng.normal(7.78, 4.42, (4, 1000)).clip(-20, 20),
    "tau": rng.normal(4.28, 2.74, (4, 1000)).clip(0.1, 10),
    "theta": rng.normal([9.7, 7.8, 6.8, 7.7, 5.9, 6.7, 9.7, 8.1], 5.9, (4, 1000, 8)),
}

# %% wrong: the prior, with the data left out
rng = np.random.default_rng()
mu, tau = rng.uniform(-20, 20, (4, 1000)), rng.uniform(0, 10, (4, 1000))
idata = {"mu": mu, "tau": tau, "theta": rng.normal(mu[..., None], tau[..., None], (4, 1000, 8))}

# %% wrong: the schools in reverse order
idata = metropolis()
idata["theta"] = idata["theta"][..., ::-1]

# %% equivalent: eta is symmetric about 0
theta = pm.Deterministic('theta', mu - tau * eta)

# %% equivalent: below -20 this posterior has less than a millionth of its mass, so no draw can show it
mu = pm.Uniform('mu', -40, 20)

# %% equivalent: more draws, tuning, chains or diagnostics of the same model
idata = pm.sample(2000, tune=500, chains=4, cores=1, nuts_sampler='pymc', random_seed=1981, compute_convergence_checks=False, progressbar=False)
idata = pm.sample(1000, tune=1000, chains=4, cores=1, nuts_sampler='pymc', random_seed=1981, compute_convergence_checks=False, progressbar=False)
idata = pm.sample(1000, tune=500, chains=8, cores=1, nuts_sampler='pymc', random_seed=1981, compute_convergence_checks=False, progressbar=False)
idata = pm.sample(1000, tune=500, chains=4, cores=1, nuts_sampler='pymc', random_seed=1981, compute_convergence_checks=True, progressbar=False)
