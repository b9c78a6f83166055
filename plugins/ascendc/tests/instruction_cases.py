"""Tables of snippets for the tests of reductions and moves."""

import re
from typing import NamedTuple

import numpy as np
from bench import BYTES, Bench

_CPP_TYPES = {"float32": "float", "float16": "half"}
_FILLER = 0xA5


class Value(NamedTuple):
    """`code` must write `wanted` at the `places` of `d`, or from its start, and nothing else."""

    row: str
    code: str
    arrays: tuple
    wanted: np.ndarray
    places: np.ndarray | None = None
    arch: int | str = 2201


class Limit(NamedTuple):
    """`code` has a `?`, with which `faulty` breaks the rule and `sound` breaks none."""

    rule: str
    code: str
    faulty: object
    sound: object
    arch: int = 2201
    severity: str = "error"
    dtype: str = "float32"


def typed(code, dtype):
    """A, B, C, D and W become the bench's tensors, as `dtype`, and T that type."""
    name = np.dtype(dtype).name
    code = re.sub(r"\b[ABCDW]\b", lambda match: f"As<T>({match[0].lower()})", code)
    return f"using T = {_CPP_TYPES.get(name, f'{name}_t')}; {code};"


def lanes_of(dtype, repeats, block_stride=1, repeat_stride=8):
    """The element that each lane of each repeat reaches."""
    in_block = 32 // np.dtype(dtype).itemsize
    repeat, block, lane = np.ogrid[:repeats, :8, :in_block]
    return ((repeat * repeat_stride + block * block_stride) * in_block + lane).reshape(repeats, -1)


def counted(count, code):
    return f"SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>({count}); {code}; SetMaskNorm()"


class Suite:
    """One bench for each architecture. That of 2201 builds only if the `refused` calls do not."""

    def __init__(self, values, limits, refused):
        self._values, self._limits = values, limits
        cases = {}
        for name, value in values.items():
            cases.setdefault(value.arch, {})[name] = typed(value.code, value.arrays[0].dtype)
        for name, limit in limits.items():
            for twin in ("faulty", "sound"):
                code = limit.code.replace("?", str(getattr(limit, twin)))
                cases.setdefault(limit.arch, {})[f"{name} {twin}"] = typed(code, limit.dtype)
        self._benches = {
            arch: Bench(each, arch, _overload_checks(refused) if arch == 2201 else "")
            for arch, each in cases.items()
        }

    def assert_value(self, name):
        value = self._values[name]
        before = np.full(BYTES, _FILLER, "uint8")
        wanted = before.copy().view(value.wanted.dtype)
        places = np.arange(value.wanted.size) if value.places is None else value.places.ravel()
        wanted[places] = value.wanted.ravel()
        got = self._benches[value.arch].run(name, *value.arrays, d=before)
        np.testing.assert_array_equal(got.view(wanted.dtype), wanted)

    def assert_limit(self, name):
        limit = self._limits[name]
        assert self._findings(limit.arch, f"{name} sound") == set()
        assert (limit.rule, limit.severity) in self._findings(limit.arch, f"{name} faulty")

    def _findings(self, arch, name):
        findings = self._benches[arch].check(name).findings
        return {(each.rule, each.severity) for each in findings if each.rule != "unchecked"}


def _overload_checks(refused):
    """Each call has no overload with its first filling, and has one with its second."""
    return "".join(
        f"template <typename T> concept Call{at}{legal} = requires(LocalTensor<T> f, "
        "LocalTensor<half> h, LocalTensor<int32_t> i, LocalTensor<uint32_t> u) "
        f"{{ {call.replace('?', filling)}; }};\n"
        f"static_assert(Call{at}{legal}<float> == {legal});\n"
        for at, (call, *fillings) in enumerate(refused)
        for legal, filling in zip(("false", "true"), fillings, strict=True)
    )
