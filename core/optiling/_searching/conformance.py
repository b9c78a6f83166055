"""What every operator owes its callers, tried on generated cases."""

import contextlib
import random
from collections.abc import Iterable, Iterator

from optiling._model.call import Call
from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.integers import INT64_MAX
from optiling._model.notation import command_line
from optiling._model.socs import Soc
from optiling._model.tensor import Tensor
from optiling._registry.operator import Operator
from optiling._registry.registry import Registry
from optiling._searching.search import Search
from optiling.sampling import Example


def violations(registry: Registry, op: str, socs: Iterable[Soc], cases: int) -> Iterator[str]:
    """A message for each way in which the operator does not conform."""
    search, rng, tiled = Search(registry, op, socs, None), random.Random(0), 0
    for _ in range(cases):
        soc = rng.randrange(len(search.socs))
        trial = search.attempt(soc, rng)
        if trial is None:
            continue
        operator = registry.load(op, soc=search.socs[soc])
        tiled += trial.key is not None
        call = Call(
            trial.sampler.prototype,
            trial.example.inputs,
            trial.example.outputs,
            trial.example.attrs,
        )
        for example in (trial.example, *_distortions(call, trial.example)):
            for problem in _problems(operator, example):
                inputs, attrs, outputs = example
                name = operator.platform.name
                yield f"{problem}\n  {command_line('tile', op, name, None, inputs, outputs, attrs)}"
    if not tiled:
        yield f"none of {cases} generated cases was tiled"


def _problems(operator: Operator, example: Example) -> Iterator[str]:
    arguments = example.inputs, example.outputs, example.attrs
    try:
        first, tiler, _, _ = operator.explain(*arguments)
        if operator.explain(*arguments).tiling != first:
            yield "the same call gave two different results"
    except TilingRefused:
        return
    except PluginError as error:
        yield f"it must tile or refuse, but {error}"
        return
    layout = tiler.layout_for(first.tiling_key)
    if not first.tiling_data:
        return
    if layout is None:
        yield f"its bytes cannot be decoded: it declares no .layout(...) for key {first.tiling_key}"
    elif len(data := first.tiling_data) != layout.size or layout.pack(layout.unpack(data)) != data:
        yield f"its bytes do not decode back as {layout.c_type}"


def _distortions(call: Call, example: Example) -> Iterator[Example]:
    """Neighbours of a legal case, most of them illegal: one input or attribute made odd."""
    inputs, attrs = list(call.inputs), dict(example.attrs or {})
    for at, slot in enumerate(inputs):
        if not isinstance(slot, Tensor):
            continue
        shapes = [(), (0,), (*slot.shape, 3), (*slot.shape[:-1], 0), (1,) * 25]
        odd = [Tensor(slot.shape, DType.STRING), *(Tensor(shape, slot.dtype) for shape in shapes)]
        if slot.const_value is not None:
            with contextlib.suppress(TilingRefused):
                odd += [Tensor((2,), slot.dtype, values) for values in ([0, 0], [99, -99])]
        for tensor in odd:
            yield Example([*inputs[:at], tensor, *inputs[at + 1 :]], attrs)
    for attr in call.prototype.attrs:
        if attr.type in (int, float, list[int]):
            for value in (0, -1, INT64_MAX, -INT64_MAX):
                yield Example(inputs, attrs | {attr.name: value})
