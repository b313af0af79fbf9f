"""Our tables. They lie beside nbgrader's, so that one transaction covers a student's whole result.

Any change here needs a new FORMAT, and a way from each released one in `migrations`. Times are naive UTC.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Integer,
    Interval,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

FORMAT = 2
TABLES = MetaData()


def _name(column: str, key: bool = False) -> Column[str]:
    return Column(column, String(128), primary_key=key, nullable=False)


def _work(key: bool = False) -> Column[int]:
    return Column("work", ForeignKey("grader_work.id"), primary_key=key, nullable=False, index=not key)


VERSION = Table("grader_format", TABLES, Column("version", Integer, primary_key=True))

# What nbgrader's table of students has no room for.
STUDENTS = Table(
    "grader_student",
    TABLES,
    _name("id", key=True),
    Column("is_practice", Boolean, nullable=False, default=False),
    Column("has_made_up_id", Boolean, nullable=False, default=False),  # built from a name
)
STUDENT_KEYS = Table(
    "grader_student_key",
    TABLES,
    _name("student", key=True),
    Column("kind", String(160), primary_key=True),
    Column("value", String(256)),
)

# A piece of work: one folder of submitted/, run and marked once, for one or more students.
WORKS = Table(
    "grader_work",
    TABLES,
    Column("id", Integer, primary_key=True),
    _name("lab"),
    _name("folder"),  # the student id under which its files lie
    Column("inputs", JSON(none_as_null=True)),  # hashes of all that the result depends on; NULL until graded
    Column("failure", String(32)),
    Column("notes", JSON, nullable=False, default=list),
    UniqueConstraint("lab", "folder"),
)
MEMBERS = Table("grader_work_member", TABLES, _name("lab", key=True), _name("student", key=True), _work())
CELL_RESULTS = Table(
    "grader_cell_result",
    TABLES,
    _work(key=True),
    _name("notebook", key=True),
    _name("grade_id", key=True),
    Column("answer", String(64)),  # a hash
    Column("verdict", JSON(none_as_null=True)),
)

# These two only grow.
MARKS = Table(
    "grader_mark",
    TABLES,
    Column("id", Integer, primary_key=True),
    _work(),
    _name("notebook"),
    _name("grade_id"),
    Column("kind", String(16), nullable=False),
    Column("points", Float(53)),
    Column("extra_credit", Float(53)),
    Column("comment", Text),
    Column("answer", String(64)),  # the hash of the answer that it was given to; NULL until that is known
    Column("author", String(128)),  # NULL for one found in nbgrader's tables
    Column("time", DateTime, nullable=False),  # when it was given, or else found
)
REGRADES = Table(
    "grader_regrade",
    TABLES,
    Column("id", Integer, primary_key=True),
    _work(),
    Column("time", DateTime, nullable=False),
    Column("reasons", JSON, nullable=False),
    Column("changes", JSON, nullable=False),  # [notebook, grade_id, before, after]
)

# nbgrader keeps an extension on a submission only, so it cannot hold one that is granted beforehand.
EXTENSIONS = Table(
    "grader_extension",
    TABLES,
    _name("lab", key=True),
    _name("student", key=True),
    Column("length", Interval),
    Column("until", DateTime),
    # What was last copied to which submission, by which a later change through nbgrader is recognised.
    Column("submission", String(32)),
    Column("copied", Interval),
)
# Staff have dealt with a problem about when an attempt came in. That lapses with the attempt.
SETTLEMENTS = Table(
    "grader_time_settlement",
    TABLES,
    _name("lab", key=True),
    _name("folder", key=True),
    Column("problem", String(32), primary_key=True),
    Column("digest", String(64), nullable=False),  # of the attempt, or of its unclear timestamp.txt
    Column("upload", BigInteger, nullable=False),  # the receipt's `order`
    Column("author", String(128)),
    Column("time", DateTime, nullable=False),
)
