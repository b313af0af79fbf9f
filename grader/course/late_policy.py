"""The course's time zone, and what lateness costs."""

import sys
import threading
from collections.abc import Callable
from datetime import timedelta, tzinfo
from functools import cached_property

from traitlets import TraitError

from grader.course.printing import printing_to_stderr
from grader.course.settings import CONFIG_FILE, Course, Deadlines
from grader.util.errors import UserError
from grader.util.times import find_zone

Rule = Callable[[str, float, float], float | None]  # student, score, seconds late -> points off
_importing = threading.Lock()


def _deadlines(course: Course) -> Deadlines:
    try:
        return Deadlines(config=course.config)
    except TraitError as error:
        raise UserError(f"{CONFIG_FILE}: {error} Correct that setting.") from error


def course_zone(course: Course) -> tzinfo | None:
    config = course.config
    name = (
        _deadlines(course).timezone or config.Exchange.get("timezone") or config.NbGraderAPI.get("timezone")
    )
    try:
        return find_zone(name) if name else None
    except UserError as error:
        raise UserError(f"{CONFIG_FILE}: {error} Set that as c.Deadlines.timezone.") from error


class LatePolicy:
    """`c.Deadlines`, or else nbgrader's late plug-in."""

    def __init__(self, course: Course) -> None:
        self.course, self.settings = course, _deadlines(course)
        stage = course.config.AssignLatePenalties
        method = course.config.LateSubmissionPlugin.get("penalty_method", "none")
        self.uses_plugin = stage.get("enabled", True) and ("plugin_class" in stage or method != "none")
        self.has_penalty = self.uses_plugin or self.settings.percent_per_day > 0

    def describe(self) -> str:
        settings = self.settings
        if self.uses_plugin:
            return "nbgrader's late plug-in sets the penalty."
        if not self.has_penalty:
            return f"Late work loses nothing, as {CONFIG_FILE} sets no c.Deadlines.percent_per_day."
        grace = f", after {settings.grace_minutes:g} minutes of grace" if settings.grace_minutes else ""
        rate, cap = settings.percent_per_day, settings.max_percent
        return f"Each day begun costs {rate:g}% of the score, up to {cap:g}%{grace}."

    def penalty(self, student: str, score: float, late_by: timedelta) -> float | None:
        """The points taken from one notebook's `score`, if any."""
        if not late_by or not self.has_penalty:
            return None
        points = self._rule(student, score, late_by.total_seconds())
        return None if points is None else max(0.0, min(float(points), score))

    @cached_property
    def _rule(self) -> Rule:
        if not self.uses_plugin:
            return self.settings.penalty
        if self.settings.percent_per_day:
            raise UserError(
                f"{CONFIG_FILE}: c.Deadlines.percent_per_day and nbgrader's late plug-in are both set. "
                "Keep one."
            )
        with _importing, printing_to_stderr():
            return _plugin_rule(self.course)


def _plugin_rule(course: Course) -> Rule:
    from nbgrader.preprocessors import AssignLatePenalties

    def failure(error: Exception) -> UserError:
        return UserError(
            f"{CONFIG_FILE}: the late plug-in failed: {type(error).__name__}: {error}. Correct it."
        )

    sys.path.insert(0, str(course.root))  # where nbgrader's guide puts the plug-in's module
    try:
        stage = AssignLatePenalties(config=course.config)
        stage.init_plugin()
    except Exception as error:
        raise failure(error) from error
    finally:
        sys.path.remove(str(course.root))

    def rule(student: str, score: float, seconds_late: float) -> float | None:
        try:
            with printing_to_stderr():
                return stage.plugin_inst.late_submission_penalty(student, score, seconds_late)
        except Exception as error:
            raise failure(error) from error

    return rule
