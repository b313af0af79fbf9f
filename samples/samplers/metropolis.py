# %% right: both densities at each step
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        if np.log(rng.random()) < log_density(proposal) - log_density(x):
            x = proposal
        chain.append(x)
    return chain


# %% right: an acceptance probability, and the start as the first position
def metropolis(log_density, start, step, size, rng):
    chain = np.full(size, float(start))
    for i in range(1, size):
        proposal = chain[i - 1] + step * rng.normal()
        chance = np.exp(min(0, log_density(proposal) - log_density(chain[i - 1])))
        chain[i] = proposal if rng.uniform() < chance else chain[i - 1]
    return chain


# %% right: exponential thresholds, from NumPy's global stream
def metropolis(log_density, start, step, size, rng):
    states = [(start, log_density(start))]
    for slack in np.random.exponential(size=size):
        x, height = states[-1]
        new = np.random.normal(x, step)
        new_height = log_density(new)
        states.append((new, new_height) if new_height + slack > height else (x, height))
    return np.array(states)[1:, 0]


# %% mistake: density not updated
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        if np.log(rng.random()) < log_density(proposal) - log_density(start):
            x = proposal
        chain.append(x)
    return chain


# %% mistake: proposals redrawn at the edge
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        while log_density(proposal) == -np.inf:
            proposal = rng.normal(x, step)
        if np.log(rng.random()) < log_density(proposal) - log_density(x):
            x = proposal
        chain.append(x)
    return chain


# %% mistake: rejections dropped; a short chain
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        if np.log(rng.random()) < log_density(proposal) - log_density(x):
            x = proposal
            chain.append(x)
    return chain


# %% mistake: rejections dropped; runs until it has enough moves
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    while len(chain) < size:
        proposal = rng.normal(x, step)
        if np.log(rng.random()) < log_density(proposal) - log_density(x):
            x = proposal
            chain.append(x)
    return chain


# %% wrong: a ratio of logarithms
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        if rng.random() < np.divide(log_density(proposal), log_density(x)):
            x = proposal
        chain.append(x)
    return chain


# %% wrong: densities that underflow
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        if rng.random() * np.exp(log_density(x)) < np.exp(log_density(proposal)):
            x = proposal
        chain.append(x)
    return chain


# %% wrong: only uphill
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        if 0 <= log_density(proposal) - log_density(x):
            x = proposal
        chain.append(x)
    return chain


# %% wrong: records the proposals
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, step)
        if np.log(rng.random()) < log_density(proposal) - log_density(x):
            x = proposal
        chain.append(proposal)
    return chain


# %% wrong: `step` as a variance
def metropolis(log_density, start, step, size, rng):
    x, chain = start, []
    for _ in range(size):
        proposal = rng.normal(x, np.sqrt(step))
        if np.log(rng.random()) < log_density(proposal) - log_density(x):
            x = proposal
        chain.append(x)
    return chain


# %% equivalent: a tie has probability zero
if luck <= proposed - height:
