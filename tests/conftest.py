import pytest
from courses import Classroom, plain_cells, write_master
from hypothesis import HealthCheck, settings


@pytest.fixture
def plain(tmp_path):
    """A course with one lab of plain asserts, and no submissions yet."""
    write_master(tmp_path / "course", plain_cells())
    return Classroom(tmp_path / "course")


settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=500)
settings.load_profile("seeded")
