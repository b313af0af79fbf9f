"""Plotly's figures as still pictures. Plotly itself draws only by running scripts in the reader's browser."""
