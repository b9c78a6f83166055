import json

import pytest
from click.testing import CliRunner
from hypothesis import settings

from optiling._cli import main

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for name in ("SOC_VERSION", "OPTILING_BLOCK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cli():
    """Runs a command in this process. The result's `lines` gives its output as JSON."""

    def run(*words, stdin=None):
        result = CliRunner().invoke(main, list(map(str, words)), stdin, catch_exceptions=False)
        result.lines = lambda: [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
