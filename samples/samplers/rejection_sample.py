# %% right: one dart at a time
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    while len(draws) < size:
        x = rng.uniform(low, high)
        if rng.uniform(0, ceiling) < density(x):
            draws.append(x)
    return draws


# %% right: redrawing the places that are still empty
def rejection_sample(density, low, high, ceiling, size, rng):
    draws, empty = np.empty(size), np.arange(size)
    while len(empty):
        draws[empty] = low + (high - low) * rng.random(len(empty))
        empty = empty[rng.random(len(empty)) > density(draws[empty]) / ceiling]
    return draws


# %% right: large batches, from NumPy's global stream
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = np.array([])
    while draws.size < size:
        x = np.random.uniform(low, high, 10_000)
        draws = np.append(draws, x[np.random.binomial(1, density(x) / ceiling) == 1])
    return draws[-size:]


# %% mistake: ceiling ignored
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    while len(draws) < size:
        x = rng.uniform(low, high)
        if rng.random() < density(x):
            draws.append(x)
    return draws


# %% mistake: wrong darts kept
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    while len(draws) < size:
        x = rng.uniform(low, high)
        if rng.uniform(0, ceiling) > density(x):
            draws.append(x)
    return draws


# %% mistake: nothing rejected
def rejection_sample(density, low, high, ceiling, size, rng):
    return rng.uniform(low, high, size)


# %% wrong: throws `size` darts, and returns fewer draws
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    for _ in range(size):
        x = rng.uniform(low, high)
        if rng.uniform(0, ceiling) < density(x):
            draws.append(x)
    return draws


# %% wrong: keeps the heights
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    while len(draws) < size:
        x = rng.uniform(low, high)
        height = rng.uniform(0, ceiling)
        if height < density(x):
            draws.append(height)
    return draws


# %% wrong: one random number for place and height
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    while len(draws) < size:
        u = rng.random()
        x = low + u * (high - low)
        if u * ceiling < density(x):
            draws.append(x)
    return draws


# %% wrong: the box starts at 0 if it can
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    while len(draws) < size:
        x = rng.uniform(max(low, 0), high)
        if rng.uniform(0, ceiling) < density(x):
            draws.append(x)
    return draws


# %% wrong: the density squared
def rejection_sample(density, low, high, ceiling, size, rng):
    draws = []
    while len(draws) < size:
        x = rng.uniform(low, high)
        if rng.uniform(0, ceiling**2) < density(x) ** 2:
            draws.append(x)
    return draws


# %% equivalent: a spare batch is cut off
while len(kept) <= size:


# %% equivalent: a dart never lands exactly on the curve
kept.extend(proposals[ceiling * rng.random(size) <= density(proposals)])
