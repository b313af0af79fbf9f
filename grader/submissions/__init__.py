"""From the files that a student handed in to the cells to run."""
