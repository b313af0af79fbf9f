"""The warm process, confinement, and the agent inside a student's process."""
