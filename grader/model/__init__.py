"""Labs, results and limits as plain data."""
