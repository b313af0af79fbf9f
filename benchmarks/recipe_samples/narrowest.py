# %% right: small, with a space
narrowest = "b "

# %% right: in a list
narrowest = ["B"]

# %% right: with its text
narrowest = "(B) the posterior, as a sample of 100 outweighs the prior"

# %% wrong: another option
narrowest = "A"

# %% wrong: hedged
narrowest = "B or C"

# %% wrong: nothing
narrowest = None
