"""Grade a class: find what is stale, run it and store it."""
