import pytest
from courses import Classroom, plain_cells, write_master


@pytest.fixture
def plain(tmp_path):
    """A course with one lab of plain asserts, and no submissions yet."""
    write_master(tmp_path / "course", plain_cells())
    return Classroom(tmp_path / "course")
