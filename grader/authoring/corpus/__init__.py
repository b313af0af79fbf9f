"""An instructor's own books, split into chapters for the topics lab."""
