# %% right: count the tails first
def beta_posterior(H, N, alpha, beta):
    tails = N - H
    return alpha + H, beta + tails


# %% right: one flip at a time, as a list
def beta_posterior(H, N, alpha, beta):
    counts = [alpha, beta]
    for flip in range(N):
        counts[0 if flip < H else 1] += 1
    return counts


# %% right: add two vectors
def beta_posterior(H, N, alpha, beta):
    return np.array([alpha, beta]) + np.array([H, N - H])


# %% right: through the mean and the total, as a dict
def beta_posterior(H, N, alpha, beta):
    total = alpha + beta + N
    mean = (alpha + H) / total
    print("posterior mean", mean)
    return {"b": (1 - mean) * total, "a": mean * total}


# %% mistake: heads and tails swapped
def beta_posterior(H, N, alpha, beta):
    return N - H + alpha, H + beta


# %% mistake: prior ignored
def beta_posterior(H, N, alpha, beta):
    return H, N - H


# %% mistake: prior ignored; always flat
def beta_posterior(H, N, alpha, beta):
    return H + 1, N - H + 1


# %% mistake: flips counted as tails
def beta_posterior(H, N, alpha, beta):
    return H + alpha, N + beta


# %% mistake: results in the wrong order
def beta_posterior(H, N, alpha, beta):
    return N - H + beta, H + alpha


# %% mistake: powers taken for parameters
def beta_posterior(H, N, alpha, beta):
    return H + alpha - 1, N - H + beta - 1


# %% wrong: alpha on both sides
def beta_posterior(H, N, alpha, beta):
    return H + alpha, N - H + alpha


# %% wrong: cut down to whole numbers
def beta_posterior(H, N, alpha, beta):
    return int(H + alpha), int(N - H + beta)


# %% wrong: prints and does not return
def beta_posterior(H, N, alpha, beta):
    print(H + alpha, N - H + beta)
