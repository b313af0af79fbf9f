"""A release's requirements.txt: the grader's versions, in a form that installs on any system."""

import re
import sys

import pytest
from courses import ROOT, locked, write_master
from packaging.requirements import Requirement

from grader.authoring.requirements import requirements_file


@pytest.fixture
def listed(plain, tmp_path, monkeypatch):
    """Installs made-up packages, and gives the lines for a lab that imports the first."""

    def lines(**packages):
        for name, (version, *requires) in packages.items():
            folder = tmp_path / "site" / f"{name}-0.dist-info"
            folder.mkdir(parents=True)
            fields = [
                f"Name: {name}",
                f"Version: {version}",
                *(f"Requires-Dist: {each}" for each in requires),
            ]
            (folder / "METADATA").write_text("\n".join(["Metadata-Version: 2.1", *fields]))
            (folder / "top_level.txt").write_text(name)
        monkeypatch.syspath_prepend(tmp_path / "site")
        write_master(plain.folder, [locked(f"import {next(iter(packages))}")])
        text = requirements_file(plain.lab).decode()
        return [
            line
            for line in text.splitlines()
            if line and not line.startswith(("#", "jupyterlab==", "otter-grader=="))
        ]

    return lines


def test_indirect_packages_are_pinned_through_extras_and_cycles(listed):
    assert listed(
        top=["1.0", "Mid.Dle[fast]>=1", "unasked; extra == 'docs'"],
        mid_dle=["2.0", "top", "quick; extra == 'fast'", "unasked; python_version < '3'"],
        quick=["3.0"],
        unasked=["4.0"],
    ) == ["top==1.0", "mid-dle==2.0", "quick==3.0"]


def test_a_package_for_some_systems_has_a_marker_and_so_has_what_it_needs(listed):
    assert listed(
        top=[
            "1",
            "unix; os_name != 'nt'",
            "gpu; platform_system == 'Linux' and platform_machine == 'x86_64'",
            "both",
        ],
        unix=["2", "below", "both"],
        gpu=["3"],
        below=["4"],
        both=["5"],
    ) == [
        "top==1",
        "below==4 ; sys_platform == 'darwin' or sys_platform == 'linux'",
        "both==5",
        "gpu==3 ; (sys_platform == 'linux' and platform_machine == 'x86_64')",
        "unix==2 ; sys_platform == 'darwin' or sys_platform == 'linux'",
    ]


def test_what_an_index_cannot_have_is_left_to_the_installer(listed):
    packages = {
        "top": ["2.1+cpu", "odd", "absent; os_name == 'nt'", "broken (>=1.x"],
        "odd": ["nightly build"],
    }
    assert listed(**packages) == ["top==2.1", "odd"]


def test_the_header_names_this_python(plain):
    assert requirements_file(plain.lab).startswith(b"# For Python %d.%d:" % sys.version_info[:2])


@pytest.mark.parametrize("name", ["posterior", "samplers", "schools", "topics"])
def test_a_committed_release_has_the_locked_versions_for_its_python(name):
    def pins(text):
        found = [Requirement(line) for line in text.splitlines() if line and not line.startswith("#")]
        return {
            (each.name, str(each.specifier))
            for each in found
            if not each.marker or each.marker.evaluate(system)
        }

    released = (ROOT / "release" / name / "requirements.txt").read_text()
    python = re.match(r"# For Python (3\.\d+)", released)[1]
    system = {
        "python_version": python,
        "python_full_version": f"{python}.99",
        "sys_platform": "linux",
        "os_name": "posix",
    }
    assert pins(released) - pins((ROOT / "requirements.lock").read_text()) == set(), "release the lab again"
    if name in ("samplers", "schools"):
        assert {"numba", "llvmlite", "pytensor"} <= dict(pins(released)).keys()
