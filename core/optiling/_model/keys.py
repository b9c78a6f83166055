"""Template tiling keys: CANN's `ASCENDC_TPL_ARGS_DECL` and `GET_TPL_TILING_KEY`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused, brief, listed
from optiling._model.formats import FORMAT_CODES, parse_format

_KERNEL_TYPES = {
    "AIV_ONLY": 0,
    "AIC_ONLY": 1,
    "MIX_AIV_1_0": 4,
    "MIX_AIC_1_0": 5,
    "MIX_AIC_1_1": 6,
    "MIX_AIC_1_2": 7,
    "AICORE": 8,
    "VECTORCORE": 9,
    "MIX_AICORE": 10,
    "MIX_VECTOR_CORE": 11,
}


class KeyParam:
    """One template parameter: its width in `bits`, and the code of each value in `codes`."""

    def __init__(self, bits: int, codes: Iterable[tuple[Any, int]]) -> None:
        pairs = list(codes)
        self.bits, self.codes = bits, dict(pairs)
        if len(self.codes) != len(pairs):
            raise PluginError(f"a key parameter declares a value twice: {brief(pairs)}")
        for value, code in pairs:
            if not 0 <= code < 2**bits:
                raise PluginError(f"key value {value} has code {code}, wider than {bits} bits")

    @classmethod
    def uint(cls, bits: int, values: Iterable[int]) -> "KeyParam":
        """`UINT_DECL`: the code is the value's position. For ranges, pass `[*range(3), 8]`."""
        return cls(bits, ((value, index) for index, value in enumerate(values)))

    @classmethod
    def datatype(cls, dtypes: Iterable[object]) -> "KeyParam":
        """`DATATYPE_DECL`: the code is CANN's number for the dtype."""
        return cls(8, ((dtype, dtype.code) for dtype in map(DType.parse, dtypes)))

    @classmethod
    def number(cls, values: Iterable[int], bits: int = 8) -> "KeyParam":
        """`DTYPE_DECL`: numbers that the operator defines, each its own code."""
        return cls(bits, ((value, value) for value in values))

    @classmethod
    def flag(cls) -> "KeyParam":
        """`BOOL_DECL`: one bit."""
        return cls(1, ((False, 0), (True, 1)))

    @classmethod
    def format(cls, formats: Iterable[str]) -> "KeyParam":
        """`FORMAT_DECL`: the code is CANN's number for the format."""
        return cls(8, ((name, FORMAT_CODES[name]) for name in map(parse_format, formats)))

    @classmethod
    def kernel_type(cls, names: Iterable[str]) -> "KeyParam":
        """`KERNEL_TYPE_DECL`, by names such as `AIV_ONLY`."""
        try:
            return cls(8, [(name, _KERNEL_TYPES[name]) for name in names])
        except KeyError as name:
            raise PluginError(f"no kernel type {name}; accepted: {listed(_KERNEL_TYPES)}") from None


class TemplateKey:
    """A tiling key made of named parameters, the first in the lowest bits.

    Iterating over it gives every key that it can encode.
    """

    def __init__(self, **params: KeyParam) -> None:
        self._params = params
        *self._shifts, bits = itertools.accumulate((p.bits for p in params.values()), initial=0)
        if bits > 64:
            raise PluginError(f"the key parameters {listed(params)} take {bits} bits of 64")
        self._encoded: dict[tuple[object, ...], int] = {}
        self._shifted = [
            {value: code << shift for value, code in param.codes.items()}
            for param, shift in zip(params.values(), self._shifts, strict=True)
        ]

    def __iter__(self) -> Iterator[int]:
        return map(sum, itertools.product(*(codes.values() for codes in self._shifted)))

    def encode(self, *values: object) -> int:
        """The key for one value of each parameter, in order. An undeclared value is an error."""
        key = self._encoded.get(values)
        return self._encode_first(values) if key is None else key

    def _encode_first(self, values: tuple[object, ...]) -> int:
        if len(values) != len(self._shifted):
            raise PluginError(f"the key takes {listed(self._params)}, but got {brief(values)}")
        key = 0
        for name, codes, value in zip(self._params, self._shifted, values, strict=True):
            if value not in codes:
                raise PluginError(f"key parameter {name} is {value!r}; declared: {listed(codes)}")
            key |= codes[value]
        self._encoded[values] = key
        return key

    def decode(self, key: int) -> dict[str, Any]:
        """The value of each parameter in a key. Refuses a key that `encode` cannot give."""
        values = {}
        for (name, param), shift in zip(self._params.items(), self._shifts, strict=True):
            code = key >> shift & (2**param.bits - 1)
            by_code = {code: value for value, code in param.codes.items()}
            if code not in by_code:
                raise TilingRefused(f"key {key} has the undeclared code {code} for {name}")
            values[name] = by_code[code]
        if self.encode(*values.values()) != key:
            raise TilingRefused(f"key {key} has bits beyond {listed(self._params)}")
        return values
