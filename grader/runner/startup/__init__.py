"""What each Python that a notebook starts runs first."""
