"""Release and autograde Bayesian labs on nbgrader."""

from pathlib import Path

PACKAGE_FOLDER = Path(__file__).resolve().parent
