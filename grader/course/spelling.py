"""Refuse misspelt settings. traitlets accepts any name, so a typo would leave a default in force."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product
from pathlib import Path, PurePath

import nbgrader.apps  # noqa: F401  (defines every class that has settings)
from rapidfuzz.distance import OSA
from traitlets.config import Config, Configurable
from traitlets.config.loader import LazyConfigValue

from grader.util.errors import UserError

Classes = list[type[Configurable]]

_PER_LAB = (("Grader", "lab_timeouts"), ("Grader", "hand_out"), ("Autograde", "exclude_overwriting"))
# No class has these, but nbgrader still translates them, or they stand in the configs that it once wrote.
_OUTDATED = {
    "NbGrader": "course_id student_id assignment_id notebook_id directory_structure course_directory db_url "
    "ignore source_directory release_directory submitted_directory autograded_directory feedback_directory "
    "solution_directory db_assignments db_students",
    "CourseDirectory": "db_assignments db_students",
    "Exchange": "course_id",
    "ClearSolutions": "comment_mark",
    "FormgradeApp": "ip port authenticator_class",
}
# nbgrader moves the settings of these to other sections, so their own traits say nothing.
_FORWARDED = re.compile(
    r"(Assign|Feedback)(App)?|Exchange(Fetch|Release)|(Autograde|Collect|Fetch|List|Release|Submit)App"
)
# For each setting that names a class, the sections in which that class may find settings of its own.
_PLUG_INS = {
    "AssignLatePenalties": ("BasePlugin", "LateSubmissionPlugin"),
    "ExportApp": ("BasePlugin", "ExportPlugin", "CsvExportPlugin"),
    "ZipCollectApp": ("BasePlugin", "ExtractorPlugin", "FileNameCollectorPlugin"),
    "Authenticator": ("BaseAuthPlugin", "JupyterHubAuthPlugin"),
    "ExchangeFactory": ("Exchange",),
    "GenerateAssignment": ("NbGraderPreprocessor",),
    "Autograde": ("NbGraderPreprocessor",),
}


def refuse_misspellings(file: Path, config: Config, is_shared: bool) -> None:
    """A file that `is_shared` serves other courses and programs too, so only near misses count there."""
    if error := next(_Checker(config, is_shared).errors(config, "c"), None):
        raise UserError(f"{file}: {error}")


def refuse_misspelt_labs(file: Path, config: Config, labs: Collection[str]) -> None:
    """A lab that is near no existing one may have been deleted, or be still unwritten."""
    for section, name in _PER_LAB:
        value = config.get(section, {}).get(name)
        entries = value.get_value({}) if isinstance(value, LazyConfigValue) else value
        keys = set(map(str, entries)) if isinstance(entries, dict) else set()
        for key, lab in product(sorted(keys - set(labs)), sorted(set(labs) - keys)):
            if _is_meant_for(key, lab):
                raise UserError(
                    f"{file}: c.{section}.{name} names {key!r}, and there is no such lab. "
                    f"Write {lab!r}, or remove the entry."
                )


class _Checker:
    def __init__(self, config: Config, is_shared: bool) -> None:
        self.is_shared = is_shared
        loaded = _descendants(Configurable)
        self.readers: dict[str, Classes] = defaultdict(list)  # by section, the classes that read it
        for each in filter(_is_built_in, loaded):
            for section in each.section_names():
                self.readers[section].append(each)
        plug_ins = [(section, name) for section in _PLUG_INS for name in _plug_ins(config.get(section, {}))]
        self.other_sections = {each.__name__ for each in loaded} | {name for _, name in plug_ins}
        self.extended = tuple(base for section, _ in plug_ins for base in _PLUG_INS[section])

    def errors(self, config: Config, prefix: str) -> Iterator[str]:
        for section, settings in config.items():
            if section in self.readers and isinstance(settings, Config):
                yield from self._setting_errors(section, settings, f"{prefix}.{section}")
                # As in c.Autograde.Execute.timeout.
                nested = {name: value for name, value in settings.items() if isinstance(value, Config)}
                yield from self.errors(Config(nested), f"{prefix}.{section}")
            elif section not in self.other_sections and (meant := _nearest(section, self.readers, 1)):
                yield f"there are no settings under {prefix}.{section}. Write {prefix}.{meant}."

    def _setting_errors(self, section: str, settings: Config, prefix: str) -> Iterator[str]:
        classes = self.readers[section]
        # Parents too, since a class may replace an inherited setting by a method.
        family = {parent for each in classes for parent in each.mro() if issubclass(parent, Configurable)}
        known = {name for each in family for name in each.class_trait_names()}
        known.update(_OUTDATED.get(section, "").split())
        for name, value in settings.items():
            if name not in known and not (isinstance(value, Config) and _nearest(name, self.readers, 1)):
                offered = sorted({name for each in classes for name in each.class_trait_names(config=True)})
                is_complete = self._is_complete(section) and not isinstance(value, Config)
                if meant := _nearest(name, offered, max(2, len(name) // 4) if is_complete else 1):
                    yield f"there is no setting {prefix}.{name}. Write {prefix}.{meant}."
                elif is_complete:
                    yield f"there is no setting {prefix}.{name}. {self._advice(name, offered)}"

    def _is_complete(self, section: str) -> bool:
        """Whether every class that may read `section` is known here."""
        owners = [each for each in self.readers[section] if each.__name__ == section]
        if any(each.__module__.startswith("grader.") for each in owners):
            return True
        return bool(owners) and not (
            self.is_shared or _FORWARDED.fullmatch(section) or section.startswith(self.extended)
        )

    def _advice(self, name: str, offered: list[str]) -> str:
        homes = [
            section
            for section, classes in self.readers.items()
            for each in classes
            if each.__name__ == section and name in each.class_own_traits(config=True)
        ]
        if homes:
            return f"Write {' or '.join(f'c.{home}.{name}' for home in sorted(set(homes)))}."
        return f"Remove it, or use one of: {', '.join(offered)}." if offered else "Remove it."


def _descendants(base: type[Configurable]) -> set[type[Configurable]]:
    return {base}.union(*map(_descendants, base.__subclasses__()))


def _is_built_in(each: type) -> bool:
    return each.__module__.startswith(("nbgrader.", "grader.")) and "<locals>" not in each.__qualname__


def _plug_ins(settings: object) -> Iterator[str]:
    """The names of the course's own classes among a section's values. They are never imported for this."""
    for value in settings.values() if isinstance(settings, dict) else ():
        for each in value if isinstance(value, list) else [value]:
            path = f"{each.__module__}.{each.__name__}" if isinstance(each, type) else each
            if isinstance(path, str) and re.fullmatch(r"(?!(nb)?grader\.)(\w+\.)+\w+", path):
                yield path.rpartition(".")[2]


def _nearest(name: str, known: Iterable[str], edits: int) -> str | None:
    distances = [(OSA.distance(name.lower(), each.lower()), each) for each in known]
    return min((pair for pair in distances if pair[0] <= edits), default=(0, None))[1]


def _is_meant_for(key: str, lab: str) -> bool:
    """`HW`, `hw.ipynb` and `hww` are slips for `hw`. `hw2` and `hw1b` are other labs than `hw1`."""
    spelt = [PurePath(key).name.removesuffix(".ipynb"), lab]
    if len({re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", each.casefold()) for each in spelt}) == 1:
        return True
    (word, numbering), (lab_word, lab_numbering) = map(_word_and_numbering, spelt)
    if numbering != lab_numbering or OSA.distance(word, lab_word) > 1:
        return False
    # One other letter makes another short word, as with `hw` and `cw`.
    return len(lab_word) > 4 or len(word) != len(lab_word) or sorted(word) == sorted(lab_word)


def _word_and_numbering(name: str) -> tuple[str, list[str]]:
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    numbering = [part for part in parts if re.fullmatch(r"\d+|.|[ivx]+", part)]
    return "".join(part for part in parts if part not in numbering), [part.lstrip("0") for part in numbering]
