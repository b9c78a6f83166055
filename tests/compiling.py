"""A pytest plugin for the tests here and in plugins/: one build cache, the mark `compiles`, and
workers that do not get in each other's way.
"""

import gc
import os
import shutil

import pytest

IS_WORKER = "PYTEST_XDIST_WORKER" in os.environ
if IS_WORKER:
    # The other cores have tests of their own, so threads of NumPy and processes of a search would
    # only add the cost of their start. The tests of such processes ask for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is collected lives to the end, so to look for garbage in it is a waste of time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Workers get the slow files first, so that they end together."""

    def files_with(mark):
        return {item.path for item in items if item.get_closest_marker(mark)}

    if IS_WORKER:
        installing, compiling = files_with("installs"), files_with("compiles")
        items.sort(key=lambda item: (item.path not in installing, item.path not in compiling))


@pytest.fixture(scope="session", autouse=True)
def _shared_builds(tmp_path_factory):
    """A new cache for all workers, unless the environment names one to keep between runs."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if IS_WORKER else own
    with pytest.MonkeyPatch.context() as patch:
        if "OPTILING_CACHE_DIR" not in os.environ:
            patch.setenv("OPTILING_CACHE_DIR", str(shared / "cache"))
        # Or each of a thousand child processes would compile our Python again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("compiles") and not shutil.which("g++"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs g++")
