"""Drop-ins for CANN's `do_op_tiling`, `set_current_compile_soc_info` and `decode`."""

import json
import struct
import time
from collections.abc import Mapping, Sequence
from typing import Any

from optiling._model.errors import OptilingError, TilingRefused, brief, unknown
from optiling._model.integers import align_up, whole_number
from optiling._model.keyed import known_keys
from optiling._model.platform import Platform
from optiling._model.prototype import Prototype
from optiling._model.shapes import known_shape
from optiling._model.socs import Soc, platform
from optiling._registry.registry import default_registry

__all__ = ["TilingFailure", "decode", "do_op_tiling", "set_current_compile_soc_info"]

_DEFAULT_CAPACITY = 16384
_CAPACITY_ATTRS = ("op_para_size", "ascendc_op_para_size")
_INTEGERS = ("int", "int32", "int64")
_ATTR_DTYPES = (
    *(prefix + kind for prefix in ("", "list_") for kind in ("bool", "str", "float", "float32")),
    *(prefix + kind for prefix in ("", "list_", "list_list_") for kind in _INTEGERS),
)
_DECODE_CODES = {
    "char": "c",
    "int": "i",
    "uint": "I",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "int64": "q",
    "uint64": "Q",
    "double": "d",
}

# Process state, as in CANN, because `do_op_tiling` has no argument for it.
_current_platform: Platform | None = None


class TilingFailure(RuntimeError, OptilingError):
    """CANN's error: a `RuntimeError` whose one argument is a tuple of dicts."""


def set_current_compile_soc_info(
    soc_version: Soc,
    core_type: str | None = "AiCore",
    aicore_num: Any = None,
    l1_fusion: Any = None,
) -> str:
    """Chooses the SoC for `do_op_tiling`; until then it is `SOC_VERSION` from the environment.

    `aicore_num` limits the AI cores, and their vector cores with them; under the `core_type`
    `VectorCore` it counts vector cores. No tiler here reads `l1_fusion`. It returns
    `"success"`, as CANN's does.
    """
    global _current_platform
    try:
        chosen = platform(soc_version)
        if isinstance(aicore_num, str) and aicore_num.strip().isdecimal():
            aicore_num = int(aicore_num)
        if aicore_num and (str(core_type).lower() == "vectorcore" or not chosen.cube_cores):
            chosen = chosen.limit_cores(aicore_num)
        elif aicore_num:
            cores = whole_number(aicore_num, "aicore_num", 1, chosen.cube_cores)
            chosen = chosen.limit_cores(cores * chosen.vector_cores // chosen.cube_cores, cores)
    except TilingRefused as error:
        raise TilingFailure((_cause(error),)) from error
    _current_platform = chosen
    return "success"


def do_op_tiling(
    optype: str,
    compile_info: Mapping[str, Any] | None,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None,
    compile_info_hash: str | None = None,
    timer: list[int] | None = None,
    attrs: Sequence[Mapping[str, Any]] | None = None,
) -> dict[str, Any]:
    """Tiles one call given as CANN's dicts, which it leaves unchanged.

    `attrs` count by position. A list given as `timer` gains three times in microseconds: tiling,
    what came before it, and what came after.
    """
    started = time.perf_counter_ns()
    try:
        try:
            compiled_json = json.dumps(compile_info or {})
        except (TypeError, ValueError) as error:
            raise TilingRefused(f"compile_info is not JSON: {error}") from None
        operator = default_registry.load(optype, soc=_current_platform, compiled_json=compiled_json)
        prototype = default_registry.tilers(optype, soc=operator.platform)[0].prototype
        values, capacity = _attributes(attrs or (), prototype)
        operands = _tensors(inputs), _tensors(_output_slots(outputs, prototype))
        prepared = time.perf_counter_ns()
        tiling = operator(*operands, values)
        tiled = time.perf_counter_ns()
        if (size := len(tiling.tiling_data)) > capacity:
            raise TilingRefused(f"the tiling data has {size} bytes, but op_para_size is {capacity}")
    except OptilingError as error:
        call = (
            f"Tiling func of op_type {optype} failed, compile_info: {brief(compile_info)},"
            f" inputs: {brief(inputs)}, outputs: {brief(outputs)}, attrs: {brief(attrs)}"
        )
        summary = {"type": 1, "errCode": "E90003", "detailed_cause": call}
        raise TilingFailure((_cause(error), summary)) from error
    result = {
        "block_dim": tiling.block_dim,
        "tiling_key": tiling.tiling_key,
        "tiling_data": tiling.tiling_data,
        "workspaces": list(tiling.workspaces),
        "clear_atomic": tiling.clear_atomic,
        "tiling_cond": tiling.tiling_cond,
        "schedule_mode": tiling.schedule_mode,
        "local_memory_size": tiling.local_memory_size,
        "aicpu_block_dim": 0,
    }
    if isinstance(timer, list):
        spans = tiled - prepared, prepared - started, time.perf_counter_ns() - tiled
        timer.extend(span // 1000 for span in spans)
    return result


def decode(tiling_data: bytes, fmt: Mapping[str, Any]) -> dict[str, Any]:
    """The values that `fmt` names, read in order and with no alignment, as CANN reads them.

    A type is a name or `[count, name]`; a negative count is read first, as an int32. An unknown
    type or short data raises `struct.error`. `Tiling.fields` needs no format.
    """
    offset = 0

    def take(count: int, kind: str) -> tuple[Any, ...]:
        nonlocal offset
        if kind not in _DECODE_CODES:
            raise struct.error(str(unknown("type", kind, _DECODE_CODES)))
        reader = struct.Struct(f"<{count}{_DECODE_CODES[kind]}")
        offset += reader.size
        return reader.unpack_from(tiling_data, offset - reader.size)

    values: dict[str, Any] = {}
    for name, kind in fmt.items():
        if isinstance(kind, str):
            values[name] = take(1, kind)[0]
        else:
            count = kind[0] if kind[0] >= 0 else take(1, "int32")[0]
            values[name] = take(count, kind[1]) if count else []
    return values


def _cause(error: OptilingError) -> dict[str, Any]:
    external = isinstance(error, TilingRefused)
    code = "E90003" if external else "E99999"
    return {"type": 1 if external else 2, "errCode": code, "detailed_cause": str(error)}


def _output_slots(outputs: Any, prototype: Prototype) -> Any:
    if not isinstance(outputs, list | tuple) or len(outputs) == len(prototype.outputs):
        return outputs
    return [output for output in outputs if output is not None] or None


def _tensors(given: Any) -> Any:
    """CANN's tensor dicts as ours, within lists as they came."""
    if isinstance(given, list | tuple):
        return [
            [_tensor(member) for member in slot if member is not None]
            if isinstance(slot, list | tuple)
            else _tensor(slot)
            for slot in given
        ]
    return given


def _tensor(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    keys = ("shape", "dtype", "format", "ori_shape", "ori_format")
    tensor = {"shape": (), "dtype": "float32"} | {key: given[key] for key in keys if key in given}
    tensor["ori_shape"] = known_shape(tensor.get("ori_shape"))
    if given.get("sub_format"):
        tensor["format"] = f"{tensor.get('format', 'ND')}:{given['sub_format']}"
    return tensor | {"const_value": _restored(given, "const_value")}


def _restored(given: Mapping[str, Any], key: str) -> Any:
    """A value with the infinities and NaNs put back that CANN's own function takes out."""
    value, words = given.get(key), given.get(f"{key}_null_desc")
    numbers = {word: float(word) for word in ("inf", "-inf", "nan")}
    if isinstance(value, list | tuple) and isinstance(words, list | tuple):
        return [numbers.get(word, each) for each, word in zip(value, words, strict=False)]
    return numbers.get(str(words)) if value is None else value


def _attributes(attrs: Any, prototype: Prototype) -> tuple[dict[str, Any], int]:
    """The prototype's attributes by name, and the capacity for the tiling data."""
    if not isinstance(attrs, list | tuple):
        raise TilingRefused(f"attrs is {brief(attrs)}; accepted: a list of dicts")
    values, sizes = [], {}
    for position, attr in enumerate(attrs):
        try:
            entry = known_keys(attr, ("name", "dtype"), required=("name", "dtype"))
            if entry["dtype"] not in _ATTR_DTYPES:
                raise unknown("dtype", entry["dtype"], _ATTR_DTYPES)
            if (value := _restored(attr, "value")) is None:
                raise TilingRefused("'value' is missing")
            if entry["name"] in _CAPACITY_ATTRS:
                sizes[entry["name"]] = align_up(whole_number(value, entry["name"]), 8)
            else:
                values.append(value)
        except TilingRefused as error:
            raise TilingRefused(f"attribute {position}: {error}") from None
    capacity = next((sizes[name] for name in _CAPACITY_ATTRS if name in sizes), _DEFAULT_CAPACITY)
    # Those beyond the prototype's are the compiler's private ones, which no tiler here reads.
    return {a.name: value for a, value in zip(prototype.attrs, values, strict=False)}, capacity
