"""The inputs of `run`, from .npy and .npz files and from raw bytes."""

import contextlib
import math
import re
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from optiling._checking.replay import MAX_BYTES
from optiling._checking.values import Array, numpy_dtype
from optiling._model.dtypes import DType
from optiling._model.errors import OptilingError, listed
from optiling._model.notation import parse_operand
from optiling._model.prototype import Operand
from optiling._model.tensor import Tensor, as_tensor

_SUFFIX = r"\.(?:npy|npz|bin)"
_TYPED = re.compile(r"(?P<tensor>\w+:[^=]*)=(?P<source>.+)", re.DOTALL)
_MEMBER = re.compile(r"(?P<file>.+\.npz)(?::(?P<name>.+))?", re.IGNORECASE | re.DOTALL)
_HEADER_BYTES = 4096
# What NumPy and zipfile raise for a damaged file, or for one with a password.
_DAMAGE = (ValueError, EOFError, RuntimeError, MemoryError, SyntaxError, tokenize.TokenError)


def read_inputs(words: Sequence[str], operands: Callable[[], Sequence[Operand]]) -> list[Any]:
    """One for each word. A single .npz file may hold them all, under the names of the operands."""
    if len(words) == 1 and not _TYPED.fullmatch(words[0]) and words[0].lower().endswith(".npz"):
        path, wanted = Path(words[0]), operands()
        held = _groups(path)
        if len(held) > 1 and all(each.optional or each.name in held for each in wanted):
            return [_member(path, each.name) if each.name in held else None for each in wanted]
    return list(map(_read_input, words))


def _read_input(word: str) -> Any:
    """An array, `None`, a list of arrays from `a.npy+b.npy`, or a tensor with its values."""
    if Path(word).is_file():
        return _read(word, None)
    if len(members := re.findall(rf"(?is)(.+?{_SUFFIX}(?::[^+]+)?)(?:\+|$)", word)) > 1:
        return list(map(_read_input, members))
    typed = _TYPED.fullmatch(word)
    if typed and (re.search(_SUFFIX, typed["source"], re.I) or Path(typed["source"]).is_file()):
        return _read(typed["source"], as_tensor(parse_operand(typed["tensor"])))
    is_tensor = word.lower() in ("none", "null") or ":" in word
    is_file = re.search(_SUFFIX, word, re.IGNORECASE) or not is_tensor
    return _read(word, None) if is_file else parse_operand(word)


def _read(source: str, stated: Tensor | None) -> Any:
    if stated and (stated.format != "ND" or stated.ori_shape != stated.shape):
        raise OptilingError(f"cannot read {source} with a format; accepted: DTYPE:SHAPE={source}")
    if member := _MEMBER.fullmatch(source):
        return _member(Path(member["file"]), member["name"], stated)
    with _reading(source), open(source, "rb") as file:
        if file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX:
            return _typed(np.lib.format.open_memmap(source, mode="r"), source, stated)
        if stated is None or source.lower().endswith(".npy"):
            raise OptilingError(
                f"cannot read {source}: it is no .npy file. Raw bytes need their dtype and shape,"
                f" as in float16:8x2048={Path(source).with_suffix('.bin')}"
            )
        return _raw(file, source, stated)


@contextlib.contextmanager
def _reading(source: object) -> Iterator[None]:
    try:
        yield
    except OptilingError:
        raise
    except OSError as error:
        raise OptilingError(f"cannot read {source}: {error.strerror or error}") from None
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as e:
        raise OptilingError(f"cannot read {source}: it is no NumPy file of numbers ({e})") from None


def _require_size(source: object, nbytes: int) -> None:
    if nbytes > MAX_BYTES:
        raise OptilingError(f"cannot read {source}: it has {nbytes} bytes; accepted: {MAX_BYTES}")


def _raw(file: IO[bytes], source: str, stated: Tensor) -> Array:
    """Little-endian, row by row. Of two 4-bit elements, the first has the low bits."""
    dtype, wanted = numpy_dtype(stated.dtype), math.ceil(stated.elements * stated.dtype.bits / 8)
    if (found := file.seek(0, 2)) != wanted:
        raise OptilingError(
            f"cannot read {source}: it has {found} bytes, but {stated} has {wanted}"
        )
    _require_size(source, found)
    raw = np.fromfile(source, np.uint8)
    if stated.dtype.bits == 4:
        raw = np.stack([raw & 0xF, raw >> 4], axis=-1).ravel()[: stated.elements]
    return raw.view(dtype).reshape(stated.shape)


def _groups(path: Path) -> dict[str, list[zipfile.ZipInfo]]:
    """The arrays of a .npz file by name. Those named `y[0]`, `y[1]` and so on also stand as `y`."""
    groups: dict[str, list[zipfile.ZipInfo]] = {}
    with _reading(path), zipfile.ZipFile(path) as zipped:
        for entry in zipped.infolist():
            if found := re.fullmatch(r"(.+?)(\[\d+\])?\.npy", entry.filename):
                groups.setdefault(found[1], []).append(entry)
    return groups


def _member(path: Path, name: str | None, stated: Tensor | None = None) -> Any:
    groups = _groups(path)
    single = {each.filename.removesuffix(".npy"): each for all in groups.values() for each in all}
    if name is None and len(groups) == 1:
        (name,) = groups
    if name in single:
        with _reading(path), zipfile.ZipFile(path) as zipped, zipped.open(single[name]) as file:
            _require_size(path, single[name].file_size - _HEADER_BYTES)
            array = np.lib.format.read_array(file)
            if noted := single[name].comment:  # by `archive`, for a dtype that NumPy lacks
                array = array.view(numpy_dtype(DType.parse(noted.decode())))
        return _typed(array, f"{path}:{name}", stated)
    if name in groups:
        return [_member(path, f"{name}[{at}]", stated) for at in range(len(groups[name]))]
    raise OptilingError(
        f"{path} holds {listed(single) or 'no array'}; name one of its arrays, as in {path}:NAME"
    )


def _typed(array: Array, source: str, stated: Tensor | None) -> Array:
    """NumPy saves bfloat16 and the 8-bit floats as bytes of no type."""
    _require_size(source, array.nbytes)
    array = np.asarray(array)
    if array.dtype.type is np.void and array.dtype.names is None:
        dtype = numpy_dtype(stated.dtype if stated else DType.BFLOAT16)
        if dtype.itemsize != array.itemsize:
            shape = "x".join(map(str, array.shape))
            raise OptilingError(
                f"cannot read {source}: its elements have {array.itemsize} bytes of no type;"
                f" name their dtype, as in float8_e4m3fn:{shape}={source}"
            )
        array = array.view(dtype)
    if stated and (array.dtype.name, array.shape) != (numpy_dtype(stated.dtype).name, stated.shape):
        found = f"{array.dtype.name} {list(array.shape)}"
        raise OptilingError(f"cannot read {source}: it holds {found}, and not {stated}")
    return array
