"""What every operator owes its callers, tried on generated cases."""

import contextlib
import random
from collections.abc import Iterator

from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.integers import INT64_MAX
from optiling._model.platform import Platform
from optiling._model.prototype import Prototype
from optiling._model.tensor import Tensor
from optiling._registry.registry import Registry
from optiling._searching.engine.probing import TileProbe
from optiling._searching.engine.trials import Search
from optiling._searching.sources.lanes import Choosing, choose_calls
from optiling._searching.target import Socs, Target, given_platforms
from optiling.sampling import Example


def violations(registry: Registry, op: str, socs: Socs, cases: int) -> Iterator[str]:
    """A message for each way in which the operator does not conform."""
    platforms = given_platforms(socs)
    target = Target.named(registry, op, None, platforms)
    probe, rng, tiled = TileProbe(target), random.Random(0), 0
    lanes = choose_calls(target, platforms or target.usual_platforms(), Choosing(probe, None)).lanes
    search = Search(lanes, probe)
    for _ in range(cases):
        generated = search.generate(lane := rng.randrange(len(lanes)), rng)
        trial = generated and search.run(lane, *generated)
        if trial is None:
            continue
        tiled += trial.outcome.key is not None
        platform, prototype = lanes[trial.lane].platform, search.tiler(trial.lane).prototype
        for example in (trial.example, *_distortions(prototype, trial.example)):
            for problem in _problems(target, platform, example):
                yield f"{problem}\n  {target.command('tile', platform, example)}"
    if not tiled:
        yield f"none of {cases} generated cases was tiled"


def _problems(target: Target, platform: Platform, example: Example) -> Iterator[str]:
    try:
        first, tiler, _, _ = target.explain(platform, example)
        if target.explain(platform, example).tiling != first:
            yield "the same call gave two different results"
    except TilingRefused:
        return
    except PluginError as error:
        yield f"it must tile or refuse, but {error}"
        return
    layout = tiler.layout_for(first.tiling_key)
    # A loaded tiler cannot know its keys in advance, so each result brings its layout.
    if tiler.unkeyed_layouts or tiler.from_path:
        layout = first.layout or layout
    if not first.tiling_data:
        return
    if layout is None:
        yield f"its bytes cannot be decoded: it declares no .layout(...) for key {first.tiling_key}"
    elif len(data := first.tiling_data) != layout.size or layout.pack(layout.unpack(data)) != data:
        yield f"its bytes do not decode back as {layout.c_type}"


def _distortions(prototype: Prototype, example: Example) -> Iterator[Example]:
    """Neighbours of a legal case, most of them illegal: one input or attribute made odd."""
    inputs, attrs = list(prototype._coerce("input", example.inputs)), dict(example.attrs or {})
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
    for attr in prototype.attrs:
        if attr.type in (int, float, list[int]):
            for value in (0, -1, INT64_MAX, -INT64_MAX):
                yield Example(inputs, attrs | {attr.name: value})
