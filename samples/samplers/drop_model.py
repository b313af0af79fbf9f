# %% right: through the probability
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.Normal("slope", 0, 0.5)
    p = pm.math.sigmoid(intercept + slope * drops["age"].to_numpy())
    pm.Bernoulli("y", p, observed=drops["failed"])


# %% right: binomial counts at each age
counts = drops.groupby("age")["failed"].sum()
with pm.Model() as drop_model:
    intercept, slope = pm.Normal("intercept", tau=1 / 9), pm.Normal("slope", tau=4)
    pm.Binomial("failures", n=3, logit_p=intercept + slope * counts.index.to_numpy(), observed=counts.to_numpy())


# %% right: standard normals, scaled
with pm.Model() as drop_model:
    z = pm.Normal("z", shape=2)
    intercept, slope = pm.Deterministic("intercept", 3 * z[0]), pm.Deterministic("slope", z[1] / 2)
    pm.Bernoulli("failed", logit_p=intercept + slope * pm.Data("age", drops["age"]), observed=drops["failed"])


# %% mistake: wrong prior; a variance for a standard deviation
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.Normal("slope", 0, 0.25)
    p = pm.math.sigmoid(intercept + slope * drops["age"].to_numpy())
    pm.Bernoulli("y", p, observed=drops["failed"])


# %% mistake: wrong likelihood; a probit link
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.Normal("slope", 0, 0.5)
    p = pm.math.invprobit(intercept + slope * drops["age"].to_numpy())
    pm.Bernoulli("y", p, observed=drops["failed"])


# %% mistake: wrong data; outcomes swapped
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.Normal("slope", 0, 0.5)
    p = pm.math.sigmoid(intercept + slope * drops["age"].to_numpy())
    pm.Bernoulli("y", p, observed=1 - drops["failed"])


# %% wrong: nothing observed
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.Normal("slope", 0, 0.5)
    p = pm.math.sigmoid(intercept + slope * drops["age"].to_numpy())
    pm.Bernoulli("y", p)


# %% wrong: ages centred
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.Normal("slope", 0, 0.5)
    p = pm.math.sigmoid(intercept + slope * (drops["age"].to_numpy() - 5.5))
    pm.Bernoulli("y", p, observed=drops["failed"])


# %% wrong: a slope that cannot be negative
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.HalfNormal("slope", 0.5)
    p = pm.math.sigmoid(intercept + slope * drops["age"].to_numpy())
    pm.Bernoulli("y", p, observed=drops["failed"])


# %% wrong: the intercept is not used
with pm.Model() as drop_model:
    intercept = pm.Normal("intercept", 0, 3)
    slope = pm.Normal("slope", 0, 0.5)
    p = pm.math.sigmoid(slope * drops["age"].to_numpy())
    pm.Bernoulli("y", p, observed=drops["failed"])
