"""Release and autograde Bayesian labs on nbgrader."""
