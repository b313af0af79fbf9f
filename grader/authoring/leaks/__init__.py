"""Find solutions, hidden checks and marking schemes in a release."""

from pathlib import PurePosixPath

from grader.authoring.leaks.delimiters import stray_ends, surviving_delimiters
from grader.authoring.leaks.file_names import telling_names
from grader.authoring.leaks.repeats import repeats
from grader.authoring.leaks.texts import Leak, readable_texts
from grader.course.settings import Course
from grader.model.lab import Lab

__all__ = ["Leak", "find_leaks"]


def find_leaks(course: Course, lab: Lab, files: dict[str, bytes]) -> list[Leak]:
    texts = list(readable_texts(course, lab, files))
    delimited = {text: list(surviving_delimiters(course, text)) for text in texts}
    # What a copy of the master repeats would only bury the advice to move it.
    others = [text for text in texts if text.cell or not any(leak.discloses for leak in delimited[text])]
    found = [
        *(leak for leaks in delimited.values() for leak in leaks),
        *stray_ends(course, lab),
        *repeats(course, lab, others),
        *telling_names(course, lab, others),
    ]
    if any(".git" in PurePosixPath(text.path).parts[:-1] for text in texts):
        found.append(Leak("The lab's folder holds a git repository, whose history has the master.", True))
    steps = [
        getattr(course.directory, f"{step}_directory") for step in ("submitted", "autograded", "feedback")
    ]
    for name in (*steps, "attempts", "samples"):
        private = (course.root / name).resolve()
        linked = (file for file in lab.files if (lab.folder / file).resolve().is_relative_to(private))
        if not lab.folder.resolve().is_relative_to(private) and (file := next(linked, None)):
            found.append(Leak(f"{file} is linked from the course's {name}/. Remove the link.", True))
    return list(dict.fromkeys(found))
