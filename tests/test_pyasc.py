"""Structs for the real pyasc, which pins an old NumPy and so gets an environment of its own."""

import pytest

from environments import Environment, require_pyasc
from support import CASE_FILES

SCRIPT = """
import sys
from typing import Annotated, Sequence
import optiling
from optiling import Length, Tiling, int16, int64, tiling_data, uint8
from optiling.pyasc import struct_class, to_struct

def values(prefix, value):
    if isinstance(value, (list, bytes)):
        for at, each in enumerate(value):
            yield from values(f"{prefix}_{at}", each)
    else:
        yield prefix, value

def require_equal(struct, fields):
    for name, value in fields.items():
        for member, each in values(name, value):
            if isinstance(each, dict):
                require_equal(getattr(struct, member), each)
            else:
                assert str(getattr(struct, member) + 0) == str(each + 0), member

@tiling_data
class Inner:
    flag: bool

@tiling_data(macro=True)
class Outer:
    first: uint8
    inner: Inner
    rows: Annotated[Sequence[int16], Length(2)]

@tiling_data(pack=1)
class Tight:
    first: uint8
    second: int64

results = {Outer: Tiling(Outer(1, Inner(True), [-2, 3]), 0, 1)}
for path in sys.argv[1:]:
    for case in optiling.read_cases(path):
        if case.expectation()[0] == "ok" and (result := case.tile()).fields:
            results[result.layout] = result
for result in results.values():
    struct = to_struct(result)
    assert struct.pack() == result.tiling_data, result.layout
    require_equal(struct, result.fields)
try:
    struct_class(Tight)
except optiling.OptilingError as error:
    print(len(results), error)
"""


@pytest.mark.installs
def test_every_bundled_layout_has_its_bytes_and_fields(tmp_path):
    require_pyasc()
    environment = Environment(tmp_path, inherit=True)
    (environment.home / "structs.py").write_text(SCRIPT)
    environment.run("pip install --quiet pyasc")
    count, message = environment.run(f"python structs.py {' '.join(map(str, CASE_FILES))}").split(
        maxsplit=1
    )
    assert int(count) > 45
    assert "Tight is packed more tightly" in message
