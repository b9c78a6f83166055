"""A project's own reference, tests/assets/golden.py, as a definition."""

import contextlib
import inspect
import io
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from optiling import Call, DType, PluginError, Tensor, TilingRefused
from optiling.kernel import Definition, Tolerance
from optiling.loading import Script
from optiling_ascendc.kernel.names import folded
from optiling_ascendc.tensors import tensors_in

_FOLDER = "tests/assets"
# The standards of precision that mean the same here. The others compare with a third party.
_STANDARDS: dict[str, tuple[Any, Any]] = {"binary_equal": (0.0, 0.0), "quant": (None, 1.0)}
_RUNNING = threading.Lock()


def golden_definition(root: Path, op: str) -> Definition:
    """Runs the script of the project at `root`."""
    path = root / _FOLDER / "golden.py"
    if not path.is_file():
        raise PluginError(f"{op} has no golden script: there is no {path}")
    script, names = Script.at(path), (op, root.name)
    spec = _entry(script.names.get("__spec__"), names)
    name = _kernel_entry(script, "__golden__", names) or (spec and f"{spec}.golden")
    if not name:
        raise PluginError(f"{path} names nothing for the kernel of {op} in __golden__ or __spec__")
    compute, prepare = _adapted(script, name), _kernel_entry(script, "__input__", names)
    spec_class = script.names.get(spec or "")
    if not prepare and hasattr(spec_class, "customize_inputs"):
        prepare = f"{spec}.customize_inputs"
    scripts = filter(Path.is_file, map(path.with_name, ("input.py", "inputs.py")))
    if not prepare and (beside := next(scripts, None)):
        script = Script.at(beside)
        prepare = _kernel_entry(script, "__input__", names)
    return Definition(
        lambda call, *arrays: _of_outputs(call, compute(call, *arrays)),
        exact=False,
        tolerances=tuple(_tolerances(getattr(spec_class, "tolerance", None))),
        prepare=_adapted(script, prepare) if prepare else None,
    )


def _of_outputs(call: Call, results: Any) -> Any:
    """An operator that works in place may change further inputs, which its script then appends."""
    inputs, outputs = call.prototype.inputs, call.prototype.outputs
    is_in_place = not {each.name for each in inputs}.isdisjoint(each.name for each in outputs)
    if is_in_place and isinstance(results, list | tuple) and not any(o.dynamic for o in outputs):
        return results[: len(outputs)]
    return results


def _kernel_entry(script: Script, table: str, names: tuple[str, ...]) -> str | None:
    levels = script.names.get(table)
    return _entry(levels.get("kernel"), names) if isinstance(levels, Mapping) else None


def _entry(table: object, names: tuple[str, ...]) -> str | None:
    """What the table has for the operator or, failing that, for its folder."""
    entries = {folded(str(k)): v for k, v in table.items()} if isinstance(table, Mapping) else {}
    found = (entries.get(folded(name)) for name in names)
    return next((getattr(each, "__qualname__", str(each)) for each in found if each), None)


def _tolerances(table: object) -> Iterator[Tolerance]:
    for dtype, given in table.items() if isinstance(table, Mapping) else ():
        stated = given if isinstance(given, Mapping) else {}
        limits = _STANDARDS.get(stated.get("standard", ""))
        if "rtol" in stated or "atol" in stated:
            limits = stated.get("rtol"), stated.get("atol")
        with contextlib.suppress(TilingRefused):  # a dtype that no output of ours can have
            if limits:
                yield Tolerance(*limits, dtype=DType.parse(dtype))


def _adapted(script: Script, name: str) -> Callable[..., Any]:
    """The script's function in the form of a definition. It may refuse a call that is legal."""
    function = script.function(name)
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())

    def compute(call: Call, *arrays: Any) -> Any:
        keywords = {key: v for key, v in _keywords(call).items() if takes_any or key in parameters}
        for attr in _left_to_the_script(parameters, call):
            keywords.pop(attr, None)
        given = _in_order_of(parameters, call, arrays)
        while given and given[-1] is None and _may_be_left_out(parameters, len(given) - 1):
            given.pop()
        try:
            with _quiet_and_seeded():
                return function(*given, **keywords)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise TilingRefused(f"{name} of {script.path} fails on this call: {cause}") from error

    return compute


def _left_to_the_script(parameters: Mapping[str, inspect.Parameter], call: Call) -> Iterator[str]:
    """The codes of dtypes that have their defaults, where the script would take that of an output.

    Such a script expects a name, if anything.
    """
    for attr in call.prototype.attrs:
        has_none = attr.name in parameters and parameters[attr.name].default is None
        if has_none and attr.name.endswith("dtype") and call.attrs[attr.name] == attr.default:
            yield attr.name


def _in_order_of(parameters: Iterable[str], call: Call, arrays: Sequence[Any]) -> list[Any]:
    """Names often differ, so position decides, unless the script has the same in another order."""
    by_name = {each.name: array for each, array in zip(call.prototype.inputs, arrays, strict=True)}
    names = [*parameters][: len(arrays)]
    return [by_name[name] for name in names] if set(names) == by_name.keys() else [*arrays]


@contextlib.contextmanager
def _quiet_and_seeded() -> Iterator[None]:
    """Scripts print on every call, and draw inputs from the global generators."""
    import numpy as np

    with _RUNNING, contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(0)
        np.random.seed(0)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(0)
        yield


def _may_be_left_out(parameters: Mapping[str, inspect.Parameter], at: int) -> bool:
    """Scripts that were written before an optional input came have no parameter for it."""
    each = [*parameters.values()][at : at + 1]
    return not each or each[0].default is not each[0].empty or each[0].kind > each[0].VAR_POSITIONAL


def _keywords(call: Call) -> dict[str, Any]:
    """The attributes, and all that CANN's test tool says of a case."""
    facts: dict[str, Callable[[Tensor], Any]] = {
        "dtypes": lambda tensor: str(tensor.dtype),
        "formats": lambda tensor: tensor.format,
        "ori_formats": lambda tensor: tensor.ori_format,
        "ori_shapes": lambda tensor: tensor.ori_shape,
    }
    keywords: dict[str, Any] = {
        f"{role}_{fact}": [
            [*map(read, slot)] if isinstance(slot, tuple) else slot and read(slot) for slot in slots
        ]
        for role, slots in (("input", call.inputs), ("output", call.outputs))
        for fact, read in facts.items()
    }
    ranges = [next((each.value_range for each in tensors_in(slot)), None) for slot in call.inputs]
    keywords |= {"input_ranges": ranges if any(ranges) else None, "testcase_name": "optiling"}
    if platform := call.platform:
        keywords["full_soc_version"] = platform.name
        keywords["short_soc_version"] = platform.short_soc_version
    attrs = {name: value for name, value in call.attrs.items() if value is not None}
    return keywords | {k: list(v) if isinstance(v, tuple) else v for k, v in attrs.items()}
