"""Slips in nbgrader_config.py, what it prints, and which folders are students'."""

import re
from datetime import timedelta

import pytest
from courses import Paper, configure, exported, plain_cells, run_grader, run_nbgrader, write_master

from grader.course.late_policy import LatePolicy
from grader.course.settings import Course
from grader.util.errors import UserError


@pytest.fixture
def folder(tmp_path):
    for lab in ("hw", "ps1", "part_a", "posterior"):
        (tmp_path / "source" / lab).mkdir(parents=True)
    return tmp_path


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("c.Execute.timout = 5", "Write c.Execute.timeout."),
        ("c.ExecutePreprocessor.timout = 5", "Write c.ExecutePreprocessor.timeout."),
        ("c.Autograde.Execute.timout = 5", "Write c.Autograde.Execute.timeout."),
        ("c.LateSubmissionPlugin.penalty_metod = 'zero'", "Write c.LateSubmissionPlugin.penalty_method."),
        ("c.LateSubmisionPlugin.penalty_method = 'zero'", "Write c.LateSubmissionPlugin."),
        ("c.AssignLatePenalties.penalty_method = 'zero'", "Write c.LateSubmissionPlugin.penalty_method."),
        ("c.ClearSolutions.end_solution_delimiter = 'E'", "Write c.ClearSolutions.end_solution_delimeter."),
        ("c.Deadlines.grace_minute = 5", "Write c.Deadlines.grace_minutes."),
        ("c.CourseDirectory.colour_scheme = 1", "Remove it, or use one of"),
        ("c.Grader.lab_timeouts = {'HW': 120}", "Write 'hw'"),
        ("c.Grader.lab_timeouts.update({'ps01': 120})", "Write 'ps1'"),
        ("c.Grader.hand_out = {'postrior': []}", "Write 'posterior'"),
        ("c.Autograde.exclude_overwriting = {'hw.ipynb': []}", "Write 'hw'"),
    ],
)
def test_a_slip_is_refused_with_the_name_that_was_meant(folder, line, advice):
    configure(folder, line)
    with pytest.raises(UserError, match=f"nbgrader_config.py: .*{re.escape(advice)}"):
        Course.open(folder)


def test_valid_settings_are_accepted(folder):
    configure(
        folder,
        "c.Execute.kernel_name = 'python3'",  # a parent's
        "c.Exchange.before_duedate = True",  # a subclass's
        "c.Exchange.course_id = c.NbGrader.course_id = 'old'",
        "c.CourseDirectory.db_students = []",
        "c.ServerApp.port = c.Application.port = c.MyExportPlugin.port = 1",
        "c.AssignLatePenalties.plugin_class = 'late.Own'",
        "c.BasePlugin.rate = c.Own.rate = 1",
        "c.NotebookClient.timeout = 77",
        "c.Grader.lab_timeouts = dict.fromkeys(['ps2', 'ps10', 'ps1b', 'part_b', 'cw', 'hw2', 'gone'], 9)",
    )
    assert Course.open(folder).limits("hw").cell_seconds == 77


def test_nbgraders_sample_is_accepted_with_every_line_in_force(folder):
    run_nbgrader(folder, "generate_config")
    path = folder / "nbgrader_config.py"
    # Some defaults are printed as no Python could write them.
    lines = re.findall(r"(?m)^# (c\.\w+\.\w+ = )(.*)", path.read_text())
    path.write_text("\n".join(name + ("None" if "<" in value else value) for name, value in lines))
    assert len(lines) > 300 and Course.open(folder).labs()


def test_a_shared_file_is_refused_only_for_a_near_miss_and_is_named(folder, monkeypatch):
    shared = folder / "etc"
    shared.mkdir()
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(shared))
    configure(shared, "c.Execute.local_patch = 1", "c.Grader.lab_timeouts = {'HW': 9}")
    configure(folder, "c.Execute.timeout = 5")
    assert Course.open(folder).limits("hw").cell_seconds == 5
    configure(shared, "c.Execute.timout = 1")
    with pytest.raises(UserError, match="etc/nbgrader_config.py: there is no setting"):
        Course.open(folder)


def test_what_the_settings_print_stays_out_of_an_export(plain):
    configure(
        plain.folder, "import os, sys", "print('one'); os.system('echo two'); sys.__stdout__.write('three')"
    )
    done = run_grader(plain.folder, "export", "lab")
    assert done.stdout.startswith("student,")
    assert all(word in done.stderr for word in ("one", "two", "three"))


def test_what_a_late_plug_in_prints_goes_to_standard_error(tmp_path, capfd):
    (tmp_path / "chatty.py").write_text(
        "from nbgrader.plugins import BasePlugin\nprint('imported')\nclass Late(BasePlugin):\n"
        "    def late_submission_penalty(self, *_):\n        print('called')\n        return 1"
    )
    configure(tmp_path, "c.AssignLatePenalties.plugin_class = 'chatty.Late'")
    assert LatePolicy(Course.open(tmp_path)).penalty("ann", 5, timedelta(hours=1)) == 1
    assert capfd.readouterr() == ("", "imported\ncalled\n")


def test_a_folder_whose_name_begins_with_a_dot_is_graded_unless_it_is_junk(plain):
    for student in (".ann", ".ipynb_checkpoints", "._ann", "__MACOSX"):
        plain.hand_in(student, Paper(plain.lab))
    write_master(plain.folder, plain_cells(), ".draft")
    assert {name: each.score for name, each in plain.grade().items()} == {".ann": 7}
    assert plain.course.labs() == ["lab"]
    assert list(exported(plain.folder)) == [".ann"]
