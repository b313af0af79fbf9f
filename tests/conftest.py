import pytest
from courses import Classroom, Probe, plain_cells, write_master
from hypothesis import HealthCheck, settings

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine


@pytest.fixture
def plain(tmp_path):
    """A course with one lab of plain asserts, and no submissions yet."""
    write_master(tmp_path / "course", plain_cells())
    return Classroom(tmp_path / "course")


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"))
    write_master(room.folder, plain_cells())
    with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
        yield Probe(engine)


settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=500)
settings.load_profile("seeded")
