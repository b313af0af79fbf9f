"""What a cell's code defines, uses and imports, found without running it."""
