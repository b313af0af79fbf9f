"""The packages that a student needs on their own machine, at the versions that grade the lab."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from grader.analysis.imports import imports_in
from grader.model.lab import Lab
from grader.submissions.gathering import REQUIREMENTS

# No answer depends on what these need, so the installer is free to choose that.
_TOOLS = {"jupyterlab", "otter-grader"}


class _Platform(NamedTuple):
    """Its fields are named as in environment markers."""

    sys_platform: str
    platform_machine: str
    platform_system: str
    os_name: str


_PLATFORMS = (
    _Platform("darwin", "arm64", "Darwin", "posix"),
    _Platform("darwin", "x86_64", "Darwin", "posix"),
    _Platform("linux", "aarch64", "Linux", "posix"),
    _Platform("linux", "x86_64", "Linux", "posix"),
    _Platform("win32", "AMD64", "Windows", "nt"),
)


def requirements_file(lab: Lab) -> bytes:
    imported = _imported_packages(lab)
    direct = imported | _TOOLS
    needs = {platform: _needed(imported, platform) for platform in _PLATFORMS}
    lines = [
        f"# For Python {sys.version_info.major}.{sys.version_info.minor}: the versions that grade this lab.",
        f"# pip install -r {REQUIREMENTS}",
        *map(_pin, sorted(direct)),
    ]
    if indirect := sorted(set().union(*needs.values()) - direct):
        lines += ["", "# What the lab's imports need in turn."]
        lines += [_pin(name) + _marker([on for on in needs if name in needs[on]]) for name in indirect]
    return "".join(f"{line}\n" for line in lines).encode()


def _imported_packages(lab: Lab) -> set[str]:
    cells = [cell for notebook in lab.notebooks for cell in notebook.cells if cell.kind == "code"]
    sources = [cell.solution if cell.is_answer else cell.released for cell in cells]
    scripts = [lab.folder / name for name in lab.files if name.endswith(".py")]
    sources += [script.read_text("utf-8-sig", errors="replace") for script in scripts]
    modules = {each.package for source in sources for each in imports_in(source)}
    modules -= sys.stdlib_module_names | {script.stem for script in scripts}
    providers = packages_distributions()
    return {canonicalize_name(min(providers[module])) for module in modules if module in providers}


def _needed(packages: Iterable[str], platform: _Platform) -> set[str]:
    """`packages` and all that they need on `platform`. What is not installed here has no version to pin."""
    waiting, seen = [(name, "") for name in packages], set()
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted in seen:
            continue
        with suppress(PackageNotFoundError):
            for each in _requirements_of(name):
                if not each.marker or each.marker.evaluate(platform._asdict() | {"extra": extra}):
                    waiting += [(canonicalize_name(each.name), part) for part in ("", *each.extras)]
            seen.add(wanted)
    return {name for name, _ in seen}


def _requirements_of(package: str) -> Iterator[Requirement]:
    for line in distribution(package).requires or []:
        with suppress(InvalidRequirement):  # old metadata; the student's installer will judge it
            yield Requirement(line)


def _pin(package: str) -> str:
    try:
        # A local tag, such as +cpu, names a build that PyPI does not have.
        return f"{package}=={Version(distribution(package).version).public}"
    except (PackageNotFoundError, InvalidVersion):
        return package


def _marker(platforms: list[_Platform]) -> str:
    if len(platforms) == len(_PLATFORMS):
        return ""
    partly = {each.sys_platform for each in _PLATFORMS if each not in platforms}
    conditions = (
        f"(sys_platform == '{system}' and platform_machine == '{machine}')"
        if system in partly
        else f"sys_platform == '{system}'"
        for system, machine, *_ in platforms
    )
    return " ; " + " or ".join(dict.fromkeys(conditions))
