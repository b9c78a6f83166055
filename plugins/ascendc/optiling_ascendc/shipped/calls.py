"""The calls of a project's unit tests and TTK files, for one operator and chip."""

import collections
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from optiling import (
    Call,
    OptilingError,
    OptilingWarning,
    Platform,
    PluginError,
    Registry,
    Tiler,
    TilingRefused,
    read_cases,
)
from optiling.sampling import Example, Shipped, ShippedCall
from optiling_ascendc import compiler
from optiling_ascendc.project import Project
from optiling_ascendc.shipped import chips, files
from optiling_ascendc.shipped.arguments import example_of, with_nearest_dtypes
from optiling_ascendc.shipped.recording import Event, record
from optiling_ascendc.tensors import is_whole

_NO_KEY = 2**64 - 1  # what a test gives where it does not want the key compared


def shipped_calls(
    project: Project, tiler: Tiler, platform: Platform, hopeful: bool = False
) -> Shipped:
    """Every call that the project tests, with what it expects, including refusals.

    If `hopeful`, a test that expects nothing is taken to expect success.
    """
    found = _Found(project, tiler, platform)
    found.add_unit_tests(hopeful)
    for path in files.ttk_files(project, platform.npu_arch):
        found.add_ttk_file(path)
    return Shipped(found.calls, [*found.gaps, *found.left_out()])


def _without_integer_ranges(slot: Any) -> Any:
    if isinstance(slot, tuple):
        return tuple(map(_without_integer_ranges, slot))
    return evolve(slot, value_range=None) if slot and is_whole(slot.dtype) else slot


class _Found:
    def __init__(self, project: Project, tiler: Tiler, platform: Platform) -> None:
        self._project, self._prototype, self._platform = project, tiler.prototype, platform
        self._registry = Registry(discover=False)
        self._registry.register(tiler)
        self.calls: list[ShippedCall] = []
        self.gaps: list[str] = []
        self._reasons: dict[str, list[str]] = collections.defaultdict(list)

    def left_out(self) -> Iterator[str]:
        """A line for each file with calls that cannot be used."""
        for file, (first, *others) in self._reasons.items():
            count = f"{len(others) + 1} calls are left out, such as" if others else "left out is"
            yield f"{file}: {count} {first}"

    def add_unit_tests(self, hopeful: bool) -> None:
        project, arch = self._project, self._platform.npu_arch
        sources = files.unit_tests(project, arch)
        marks = {source: files.archs_of(project, source) for source in sources}
        sources = [source for source in sources if not marks[source] or arch in marks[source]]
        recordings = compiler.in_parallel(lambda source: record(project, source, arch), sources)
        calls = []
        for source, recording in zip(sources, recordings, strict=True):
            file = self._shown(source)
            self.gaps += [f"{file}: {gap}" for gap in recording.gaps]
            if not (recording.calls or recording.gaps):
                self.gaps.append(f"{file}: none of its tests calls the tiler")
            for call in recording.calls:
                archs = chips.archs_named(call["chip_names"]) or marks[source] & {arch}
                if hopeful and call["is_tiled"] is None:
                    call["is_tiled"] = True
                if call["op"] == self._prototype.op:
                    calls.append(call | {"file": file, "archs": archs})
        for call in chips.for_chip(calls, self._platform):
            try:
                self.calls.append(self._tested(call))
            except (TilingRefused, PluginError) as error:
                if call["is_tiled"] is not False:
                    self._reasons[call["file"]].append(f"{call['test']}: {error}")

    def _tested(self, call: Event) -> ShippedCall:
        if call["is_tiled"] is None:
            raise TilingRefused("it does not say whether the tiler should succeed")
        example = example_of(call, self._prototype)
        origin, chip = f"{call['file']}: {call['test']}", chips.invented_chip(call, self._platform)
        if not call["is_tiled"]:
            return ShippedCall(example, origin, {"status": "refused"}, chip)
        expect: dict[str, Any] = {"status": "ok"}
        try:
            example = self._accepted(example)
        except TilingRefused:
            if mended := self._in_other_dtypes(example, chip):
                return ShippedCall(mended, f"{origin}, in the definition's dtypes", expect, chip)
            raise
        # A case cannot ask for determinism, which may change the key.
        if call["key"] not in (None, _NO_KEY) and not call["is_deterministic"]:
            expect["tiling_key"] = call["key"]
        return ShippedCall(example, origin, expect, chip)

    def _in_other_dtypes(self, example: Example, chip: Platform) -> Example | None:
        """No test vouches for such a call, so the tiler is asked."""
        try:
            inputs, attrs, outputs = self._accepted(with_nearest_dtypes(example, self._prototype))
            self._registry.tile(self._prototype.op, inputs, outputs, attrs, soc=chip)
        except (TilingRefused, PluginError):
            return None
        return Example(inputs, attrs, outputs)

    def _accepted(self, example: Example) -> Example:
        """The call if the definition allows it, or else with the outputs that are inferred.

        Tests reach the tiler directly, so nothing has checked what the tiler does not read.
        """
        inputs, attrs, outputs = example
        try:
            Call(self._prototype, inputs, outputs, attrs, self._platform)
        except TilingRefused as refusal:
            try:
                inferred = Call(self._prototype, inputs, None, attrs, self._platform).outputs
            except TilingRefused:
                raise refusal from None
            return Example(inputs, attrs, inferred)
        return example

    def add_ttk_file(self, path: Path) -> None:
        file, rewrites = self._shown(path), files.rewrites_inputs(self._project)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", OptilingWarning)  # nobody has asked for this file
                cases = list(read_cases(path, soc=self._platform, registry=self._registry))
        except OptilingError as error:
            self.gaps.append(str(error).replace(str(path), file))
            return
        for case in cases:
            try:
                given = case.arguments()
                call = Call(
                    self._prototype, given["inputs"], case.outputs, case.attrs, self._platform
                )
            except (TilingRefused, PluginError) as error:
                cause = str(error).removeprefix(f"line {case.line}: ")
                self._reasons[file].append(f"line {case.line}: {cause}")
            else:
                inputs = [*map(_without_integer_ranges, call.inputs)] if rewrites else call.inputs
                example = Example(inputs, case.attrs, call.given_outputs)
                self.calls.append(ShippedCall(example, f"{file}: line {case.line}"))

    def _shown(self, path: Path) -> str:
        return str(path.relative_to(self._project.root))
