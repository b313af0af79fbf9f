"""This course's settings, read by nbgrader and by `grader`. docs/configuration.md lists them all."""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "bayes"

# Every random input of a check follows from this number, so a regrade repeats exactly.
c.Grader.seed = 0

# Seconds that one cell may run. Labs that fit models get longer.
c.Execute.timeout = 30
c.Grader.lab_timeouts = {"schools": 180, "topics": 120}
