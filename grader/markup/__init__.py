"""Markdown, outputs and mathematics as HTML in which no script runs."""
