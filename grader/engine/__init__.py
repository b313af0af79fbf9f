"""From cells to verdicts. Nothing here writes to a course."""
