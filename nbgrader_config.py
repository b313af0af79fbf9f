"""This course's settings, read by nbgrader and by `grader`. docs/configuration.md lists them all."""

import os

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "bayes"

# Every random input of a check follows from this number, so a regrade repeats exactly.
c.Grader.seed = 0

# Seconds that one cell may run. Labs that fit models get longer.
c.Execute.timeout = 30
c.Grader.lab_timeouts = {"samplers": 120, "schools": 180, "topics": 120}

# The late policy; docs/deadlines.md explains it. Without one, late work loses nothing.
# c.Deadlines.timezone = "America/New_York"
# c.Deadlines.grace_minutes = 15
# c.Deadlines.percent_per_day = 10
# c.Deadlines.max_percent = 50

# Where students fetch labs and hand them in. For a real class, name a folder outside the course that
# every student can reach, such as "/srv/nbgrader/exchange".
c.Exchange.root = os.path.join(os.path.dirname(os.path.abspath(__file__)), "exchange")

# Keep these: they send nbgrader's commands and formgrader's buttons through `grader`,
# so that no notebook runs unconfined, no hidden check reaches a student and no open score is exported as 0.
c.GenerateAssignment.exporter_class = "grader.jupyter.routes.Release"
c.Autograde.exporter_class = "grader.jupyter.routes.Grade"
c.GenerateFeedback.exporter_class = "grader.jupyter.routes.Feedback"
c.ExchangeFactory.release_assignment = "grader.exchange.Publish"
c.ExchangeFactory.collect = "grader.jupyter.routes.Collect"
c.ExchangeFactory.release_feedback = "grader.jupyter.routes.PublishFeedback"
c.ExportApp.plugin_class = "grader.jupyter.export.Export"
c.HTMLExporter.preprocessors = ["grader.jupyter.formgrader.MarkingAids"]
