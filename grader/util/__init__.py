"""Plumbing that knows nothing of labs: errors, files, archives, times and the terminal."""
