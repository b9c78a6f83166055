"""The pytest plugin, and the conformance check for a plugin's own tests.

@pytest.mark.optiling_cases("cases.jsonl")
def test_case(optiling_case):
    optiling_case.verify()
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from optiling._model.errors import OptilingError
from optiling._model.socs import Soc
from optiling._registry.registry import Registry, default_registry

if TYPE_CHECKING:
    from optiling._cases.case import Case

__all__ = ["assert_conforms"]

_MAX_SHOWN = 5


def assert_conforms(
    op: str, *, socs: Soc | Iterable[Soc] = (), cases: int = 20, registry: Registry | None = None
) -> None:
    """Fails unless the operator loads by name and, on generated cases and odd neighbours of them,
    gives the same result twice, gives bytes that decode back, and refuses rather than crashes.
    """
    __tracebackhide__ = True
    from optiling._searching.conformance import violations

    try:
        found = list(violations(registry or default_registry, op, socs, cases))
    except OptilingError as error:
        raise AssertionError(f"{op} does not conform: {error}") from error
    if found:
        raise AssertionError("\n".join([f"{op} does not conform:", *found[:_MAX_SHOWN]]))


@pytest.fixture
def optiling_registry() -> Registry:
    """A fresh registry of the installed operators. What a test registers there stays there."""
    return Registry()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--optiling-record",
        action="store_true",
        help="write what the tilers give now into the 'expect' of the case files under test",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "optiling_cases(*paths, status=None, soc=None): run the test for each case in the files,"
        " as optiling_case; status keeps only the cases that expect it",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("optiling_cases"):
        files = [metafunc.definition.path.parent / path for path in marker.args]
        record = metafunc.config.getoption("--optiling-record")
        cases = {
            f"{file.name}:{case.line}-{case.name or case.op}": case
            for file in files
            for case in _collect(file, record, **marker.kwargs)
        }
        metafunc.parametrize("optiling_case", list(cases.values()), ids=list(cases))


def _collect(file: Path, record: bool, status: str | None = None, soc: Soc = None) -> "list[Case]":
    from optiling._cases.case import Case
    from optiling._cases.files import is_ttk, read_cases
    from optiling._cases.jsonl import record_expectations

    try:
        if record and not is_ttk(file):
            record_expectations(file, Case(registry=default_registry, soc=soc))
        cases = [
            case
            for case in read_cases(file, soc=soc)
            if status is None or case.problem or case.expectation()[0] == status
        ]
    except OptilingError as error:
        pytest.fail(str(error), pytrace=False)
    if not cases:
        pytest.fail(f"{file} holds no such cases", pytrace=False)
    return cases
