"""A pytest plugin for the tests here and in plugins/: one build cache, and the mark `compiles`."""

import os
import shutil

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_build_cache(tmp_path_factory):
    """A new cache for the run, unless the environment names one to keep between runs."""
    with pytest.MonkeyPatch.context() as patch:
        if "OPTILING_CACHE_DIR" not in os.environ:
            patch.setenv("OPTILING_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("compiles") and not shutil.which("g++"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs g++")
