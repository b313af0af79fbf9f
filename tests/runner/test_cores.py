"""Every notebook sees eight CPUs, whatever the machine has."""

import os
import posix

import pytest
from courses import Probe, configure

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine, available_cores

COUNTS = """
import multiprocessing, os, psutil
print(os.cpu_count(), multiprocessing.cpu_count(), len(os.sched_getaffinity(0)), psutil.cpu_count())
print(os.sysconf("SC_NPROCESSORS_ONLN"), getattr(os, "process_cpu_count", os.cpu_count)())
"""
HERE_AND_IN_A_SUBPROCESS = f"""
{COUNTS}
import subprocess, sys
print(subprocess.check_output([sys.executable, "-c", {COUNTS!r}], text=True))
"""


def test_a_notebook_and_its_subprocesses_see_eight_cpus(probe):
    assert probe(HERE_AND_IN_A_SUBPROCESS).text.split() == ["8"] * 12
    assert probe("import psutil\nprint(psutil.cpu_count(logical=False))").text.split() == ["4"]


def test_so_does_an_unconfined_one(plain):
    configure(plain.folder, "c.Grader.unconfined = True")
    with Engine(plain.lab, Conditions.of(plain.course, plain.lab), jobs=1) as engine:
        assert Probe(engine)(HERE_AND_IN_A_SUBPROCESS).text.split() == ["8"] * 12


def test_other_system_settings_are_true(probe):
    assert int(probe("import os\nprint(os.sysconf('SC_PAGE_SIZE'))").text) == os.sysconf("SC_PAGE_SIZE")


def test_the_grader_keeps_the_true_count(probe):
    probe("pass")
    assert probe.engine.jobs == available_cores() == len(posix.sched_getaffinity(0))
    assert os.cpu_count is posix.cpu_count


@pytest.mark.slow
def test_gensims_default_workers_stay_within_the_default_limits(probe):
    code = """
        from gensim.models import LdaMulticore
        from gensim.test.utils import common_corpus
        print(LdaMulticore(common_corpus * 30, num_topics=3, passes=3).workers)
    """
    assert probe(code).text.split() == ["7"]
    assert not probe.error


@pytest.mark.slow
def test_joblibs_pool_stays_within_the_default_limits(probe):
    code = """
        import joblib, numpy
        print(joblib.Parallel(n_jobs=-1)(joblib.delayed(numpy.sum)([n, 1]) for n in range(16))[-1])
    """
    assert probe(code).text.split() == ["16"]
    assert not probe.error
