"""Grading through otter, as Gradescope runs it."""
