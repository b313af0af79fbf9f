"""What each row of the feedback is called."""

import re

import pytest
from courses import ROOT, prose, text, write_master

from grader.course.master import load_lab
from grader.course.settings import Course
from grader.pages.titles import titles


@pytest.mark.parametrize("name", ["posterior", "samplers", "schools", "topics"])
def test_each_row_of_a_shipped_lab_names_its_exercise(name):
    lab = load_lab(Course.open(ROOT), name)
    earned = {}
    for notebook, cell in lab.graded():
        title = str(titles(lab)[notebook.name, cell.grade_id].text)
        earned[title] = earned.get(title, 0) + cell.points
    wording = "\n".join(cell.released for cell in lab.notebooks[0].cells)
    stated = re.findall(r"(Exercise [\d.]+):.*? \((\d+) points?\)", wording)
    assert [(title.partition(":")[0], f"{points:g}") for title, points in earned.items()] == stated


@pytest.mark.parametrize(
    ("wording", "title"),
    [
        ("## Sums\n\n**Exercise 2 (3 points).** Add them **all**.", "Exercise 2"),
        ("## Sums\n\n**Question 1.2: carrying** Add them.", "Question 1.2: carrying"),
        ("**Problem 4:** Add them.\n\n## Products", "Products"),
        ("## Sums\n\n**Note 1.** As in **Exercise 2**, add them.\n\n**Exercise care.**", "Sums"),
        ("## Sums\n\n```\n**Exercise 2**\n```", "Sums"),
    ],
)
def test_a_bold_label_counts_as_a_heading(plain, wording, title):
    write_master(plain.folder, [text(wording), prose("why", 1)])
    assert titles(plain.lab)["lab", "why"].text == title
