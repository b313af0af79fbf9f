"""What runs inside Jupyter and the `nbgrader` command. A course's nbgrader_config.py names these classes."""
