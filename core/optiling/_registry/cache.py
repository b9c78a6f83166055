"""The results that a loaded operator keeps, and the key under which it keeps them."""

import collections
import operator
from collections.abc import Callable, Hashable
from typing import Any

from optiling._model.dtypes import DType
from optiling._model.result import Tiling
from optiling._model.tensor import Tensor

CACHE_SIZE = 4096
_LIST, _OUTPUTS, _ATTR = object(), object(), object()  # these keep the parts of a key apart

Key = tuple[Hashable, ...]


def call_key(inputs: Any, outputs: Any, attrs: Any) -> Key | None:
    """A key that equals another only for the same call. It leaves out the values of arrays.

    Arguments of other types have none. If they are also wrong, the prototype will say why.
    """
    if type(inputs) is not list and type(inputs) is not tuple:
        return None
    key: Key = ()
    try:
        for each in inputs:
            key += each._identity if type(each) is Tensor else _READERS[type(each)](each)
        if outputs is not None:
            key += (_OUTPUTS, _list_key(outputs))
        if attrs is not None:
            for name, value in attrs.items():
                key += (_ATTR, name, value if type(value) is int else _value_key(value))
    except KeyError:  # an operand of a type that is new to us
        return call_key(inputs, outputs, attrs) if _add_reader(type(each)) else None
    except (AttributeError, TypeError, RuntimeError):
        return None
    return key


def _value_key(value: Any) -> Any:
    kind = type(value)
    if kind is int or kind is str or kind is DType or value is None:
        return value
    if kind is tuple or kind is list:
        return tuple(map(_value_key, value))
    if kind is bool or kind is float:
        return kind, repr(value)  # or 1, 1.0 and True would be one key, as would 0.0 and -0.0
    raise TypeError


def _add_reader(kind: type) -> bool:
    """Finds the quickest way from an operand to its part of a key, without importing a library."""
    if kind in _READERS:
        return False
    if issubclass(kind, Tensor):
        _READERS[kind] = operator.attrgetter("_identity")
    elif hasattr(kind, "is_contiguous"):  # PyTorch
        _READERS[kind] = lambda array: (array.shape, array.dtype, array.is_contiguous())
    elif hasattr(kind, "flags"):  # NumPy
        _READERS[kind] = operator.attrgetter("shape", "dtype", "flags.c_contiguous")
    return kind in _READERS


def _list_key(operands: Any) -> Key:
    if (key := call_key(operands, None, None)) is None:
        raise TypeError
    return _LIST, key


_READERS: dict[type, Callable[[Any], Key]] = {
    type(None): lambda _: (None,),
    list: _list_key,
    tuple: _list_key,
}


class Cache:
    """The latest `results`. Reading them takes no lock, and each step of `put` is atomic."""

    def __init__(self) -> None:
        self.results: dict[Key | None, Tiling] = {}
        self._arrivals: collections.deque[Key] = collections.deque()

    def put(self, key: Key, tiling: Tiling) -> None:
        self.results[key] = tiling
        self._arrivals.append(key)
        if len(self._arrivals) > CACHE_SIZE:
            self.results.pop(self._arrivals.popleft(), None)
