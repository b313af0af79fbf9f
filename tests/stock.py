"""Stock nbgrader, driven through its Python API."""

import logging
from contextlib import chdir

from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import Execute
from nbgrader.utils import setenv
from traitlets.config import Config

LOG = logging.getLogger("stock")
LOG.setLevel(logging.ERROR)
CONFIG = Config({"Execute": {"shutdown_kernel": "immediate"}})


def release(folder):
    _convert(GenerateAssignment, folder)


def autograde(folder):
    _convert(Autograde, folder)


def execute(notebook, folder):
    """Run a notebook in a kernel, as `autograde` does."""
    with setenv(NBGRADER_EXECUTION="autograde"):
        return Execute(config=CONFIG, log=LOG).preprocess(notebook, {"metadata": {"path": str(folder)}})[0]


def _convert(converter, folder):
    with chdir(folder):
        directory = CourseDirectory(root=str(folder), assignment_id="lab")
        converter(coursedir=directory, config=CONFIG, log=LOG).start()
