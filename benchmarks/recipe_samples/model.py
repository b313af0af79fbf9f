# %% right: non-centred
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=8))
    pm.Normal("effects", theta, errors, observed=effects)

# %% right: precisions, coordinates and a data container
with pm.Model(coords={"school": list("ABCDEFGH")}) as model:
    mu = pm.Normal("mu", tau=1 / 25)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Normal("theta", mu, tau=tau**-2, dims="school")
    pm.Normal("y", theta, pm.Data("errors", errors), observed=pm.Data("seen", effects), dims="school")

# %% right: the half-Cauchy from a uniform, and the likelihood as a potential
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.Deterministic("tau", 5 * pm.math.tan(pm.Uniform("angle", 0, np.pi / 2)))
    theta = pm.Normal("theta", mu, tau, shape=8)
    pm.Potential("fit", -0.5 * (((effects - theta) / errors) ** 2).sum())

# %% mistake: wrong prior; mu's scale 25% too large
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 6.25)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Normal("theta", mu, tau, shape=8)
    pm.Normal("effects", theta, errors, observed=effects)

# %% mistake: wrong prior; tau's scale 25% too small
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 3.75)
    theta = pm.Normal("theta", mu, tau, shape=8)
    pm.Normal("effects", theta, errors, observed=effects)

# %% mistake: wrong prior; theta's scale 25% too large
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Normal("theta", mu, 1.25 * tau, shape=8)
    pm.Normal("effects", theta, errors, observed=effects)

# %% mistake: wrong prior; one offset for all schools
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Deterministic("theta", mu + tau * pm.Normal("z") * np.ones(8))
    pm.Normal("effects", theta, errors, observed=effects)

# %% mistake: wrong likelihood; its scale 25% too large
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Normal("theta", mu, tau, shape=8)
    pm.Normal("effects", theta, 1.25 * errors, observed=effects)

# %% mistake: wrong data; one value mistyped
with pm.Model() as model:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Normal("theta", mu, tau, shape=8)
    pm.Normal("effects", theta, errors, observed=[28, 8, 3, 7, -1, 1, 18, 12])
