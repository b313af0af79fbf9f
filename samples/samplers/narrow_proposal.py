# %% right: lower case
narrow_proposal = 'c'


# %% right: in brackets
narrow_proposal = '(C)'


# %% right: with its words
narrow_proposal = 'C. It is unbiased, but most runs come out too low'


# %% mistake: rare taken for impossible
narrow_proposal = 'A'


# %% mistake: spread of the weights overlooked
narrow_proposal = 'b'


# %% mistake: only the mean considered
narrow_proposal = 'D'


# %% wrong: hedges
narrow_proposal = 'A or C'


# %% wrong: every option
narrow_proposal = 'A, B, C, D'


# %% wrong: no such option
narrow_proposal = 'E'


# %% wrong: empty
narrow_proposal = ''
