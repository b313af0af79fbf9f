import os
import stat
import zipfile
from pathlib import PurePosixPath

import pytest
from downloads import zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.util.archives import folder_entries, members
from grader.util.errors import UserError


def read(archive, size=10_000, files=10):
    return {str(path): content for path, _, content in members(archive, size, files)}


def test_links_and_clutter_are_left_out():
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = {"a\\b.txt": "b", "folder/": "", "__MACOSX/._a": "x", "a/.DS_Store": "x", link: "../target"}
    assert read(zipped(files)) == {"a/b.txt": b"b"}


def test_utf8_names_that_are_not_marked_as_such():
    assert read(zipped({"zo??.txt": "x"}).replace(b"zo??", "zoë".encode())) == {"zoë.txt": b"x"}


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", "..\\a", "C:\\a", "a" * 300, "a/" * 40 + "b"])
def test_unsafe_paths_are_refused(name):
    with pytest.raises(UserError, match="its path"):
        read(zipped({name: "x"}))


def test_limits():
    assert len(read(zipped({"a": "x" * 10_000}))["a"]) == 10_000
    with pytest.raises(UserError, match="over the limit"):
        read(zipped({"a": "x" * 5_000, "b": "x" * 5_001}))
    with pytest.raises(UserError, match="more than 10 files"):
        read(zipped({str(number): "" for number in range(11)}))
    with pytest.raises(UserError, match="deflate"):
        read(zipped({"a": "x"}, zipfile.ZIP_BZIP2))


def test_a_false_size_does_not_get_past_the_limit():
    honest = zipped({"a": "x" * 1_000_000})
    with pytest.raises(UserError, match="damaged"):
        read(honest.replace((1_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))


WHOLE = zipped({zipfile.ZipInfo("a/é.txt"): "text", zipfile.ZipInfo("b"): "more " * 50})


@settings(max_examples=400)
@given(st.dictionaries(st.integers(0, len(WHOLE) - 1), st.integers(0, 255), max_size=4))
def test_a_damaged_zip_gives_true_files_or_a_message(damage):
    archive = bytes(damage.get(at, byte) for at, byte in enumerate(WHOLE))
    try:
        assert set(read(archive).values()) <= {b"text", b"more " * 50}
    except UserError as error:
        assert str(error).startswith("The archive")


def test_a_folder_swapped_for_a_link_after_listing_is_not_followed(tmp_path):
    for name in ("inbound/work", "private"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "lab.ipynb").write_text(name)
    os.mkfifo(tmp_path / "inbound/pipe")
    pipe, entry = folder_entries(tmp_path / "inbound", 10)
    assert pipe.problem and (entry.path, entry.read()) == (PurePosixPath("work/lab.ipynb"), b"inbound/work")
    (tmp_path / "inbound/work").rename(tmp_path / "moved")
    (tmp_path / "inbound/work").symlink_to(tmp_path / "private")
    with pytest.raises(UserError, match="not a link"):
        entry.read()
