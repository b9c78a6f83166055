"""Building one instance of a kernel: for an architecture, a set of dtypes and a key."""

import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from optiling import Call, DType, OptilingError
from optiling.kernel import Subject
from optiling.loading import BuildFailed
from optiling.schedule import Site
from optiling_ascendc import cache, compiler, symbols
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.host.operators import HostOperator
from optiling_ascendc.kernel import task_types, toolchain, unit
from optiling_ascendc.kernel.attributes import attributes_of
from optiling_ascendc.kernel.device_code import require_device_cpp
from optiling_ascendc.kernel.keys import NoKernel, instance_of
from optiling_ascendc.kernel.names import folded
from optiling_ascendc.kernel.scan import Entry, Preprocessed, entries
from optiling_ascendc.kernel.settings import KernelSettings
from optiling_ascendc.kernel.unexpanded import Unexpanded
from optiling_ascendc.progress import building
from optiling_ascendc.project import Project
from optiling_ascendc.tensors import tensors_in


class Program:
    """A built kernel, and the source lines of its addresses.

    `task_type` is the kernel type that the source states for the key, such as `AIV_ONLY`.
    `unchecked` names what the source says and the build does not follow.
    """

    def __init__(self, path: Path, task_type: str | None, unchecked: list[str]) -> None:
        self.path, self.task_type, self.unchecked = path, task_type, unchecked
        # Why CANN may have no kernel for some of the keys that this one serves.
        self.doubts: dict[int, NoKernel | None] = {}
        self._sites: dict[int, Site | None] = {0: None}

    def sites(self, addresses: Iterable[int]) -> dict[int, Site | None]:
        """The line that each return address follows; `None` for one outside the user's code."""
        if new := sorted(set(addresses) - self._sites.keys()):
            lines = symbols.source_lines(self.path, [address - 1 for address in new])
            for address, line in zip(new, lines, strict=True):
                self._sites[address] = Site(os.path.realpath(line[0]), line[1]) if line else None
        return self._sites


class Programs:
    """The instances of one kernel, each built when it is first needed."""

    def __init__(
        self,
        project: Project,
        settings: KernelSettings,
        op: str,
        source: Path,
        host: HostOperator | None,
    ) -> None:
        self._project, self._op, self._host = project, op, host
        files = [*settings.force_include, source]
        self._includes = "".join(map(unit.inclusion, files))
        self._name = source.name
        headers, read = toolchain.stand_in_headers(project, files)
        self._folders = toolchain.include_dirs(project, source, headers)
        self._unexpanded = Unexpanded(read)
        self._literal_key = self._unexpanded.needs_literal_key()
        self.has_threads = "dim3" in self._unexpanded or "Dim3" in self._unexpanded
        # Failures are kept as well, or each case of a sweep would repeat a failing build.
        self._outcomes: dict[object, Program | OptilingError | NoKernel] = {}
        self._texts: dict[object, Preprocessed] = {}
        self._built: dict[tuple[Path, str | None], Program] = {}
        self._lock = threading.Lock()

    def get(self, subject: Subject, hooks: bool) -> Program:
        """The program for a launch. With `hooks`, it records raw loads and stores too."""
        tiling, call = subject.tiling, subject.call
        operands = tuple(_operands(call))
        key = subject.platform.npu_arch, operands, tiling.tiling_key, tiling.layout, hooks
        with self._lock:
            outcome = self._outcomes.get(key)
            if outcome is None or (isinstance(outcome, Program) and not outcome.path.exists()):
                try:
                    with building(self._name):
                        outcome = self._build(subject, operands, hooks)
                except CompileError as error:
                    outcome = task_types.refusal_for(error) or error
                except (OptilingError, NoKernel) as error:
                    outcome = error
                self._outcomes[key] = outcome
        if isinstance(outcome, Exception):
            raise outcome.with_traceback(None)
        return outcome

    def _build(
        self, subject: Subject, operands: tuple[tuple[str, DType, str], ...], hooks: bool
    ) -> Program:
        arch, key, layout = (
            subject.platform.npu_arch,
            subject.tiling.tiling_key,
            subject.tiling.layout,
        )
        macros = unit.operand_macros(self._macro_names(operands))
        macros += unit.key_macros(key) if self._literal_key else ""
        text = self._scan(macros, arch)
        entry = self._entry(text)
        instance = instance_of(key, text, entry)
        task_type = task_types.task_type_of(key, text, entry, instance.task_type)
        task_types.require_vector_cores(task_type)
        attributes = attributes_of(text, has_vector_types=compiler.find().family == "clang")
        classes = self._host.classes if self._host else {}
        hosts = classes.get(key) or layout or classes.get(None) or next(iter(subject.layouts), None)
        code = [
            macros,
            unit.DROP_QUALIFIERS,
            attributes.macros,
            unit.struct_macro(text, instance.struct, hosts),
            unit.missing_structs(text, [*subject.layouts, *filter(None, [hosts])]),
            self._includes,
            unit.field_comparison(layout),
            unit.entry_call(text, entry, instance.arguments, len(operands)),
        ]
        source = cache.written({self._name: "".join(code)}) / self._name
        steps: list[Callable[[], Path]] = [
            *toolchain.runtime_steps(),
            lambda: compiler.compile_object(
                source, toolchain.build_options(self._project, self._folders, arch, hooks)
            ),
        ]
        path = compiler.link(compiler.in_parallel(lambda step: step(), steps), ["-no-pie"])
        program = Program(path, task_type, attributes.unchecked)
        program = self._built.setdefault((path, task_type), program)
        program.doubts[key] = instance.doubt
        return program

    def _macro_names(
        self, operands: tuple[tuple[str, DType, str], ...]
    ) -> Iterable[tuple[str, DType, str]]:
        """With no host, the operands' names are the tiler's, so the entry's own are added."""
        found = [] if self._host else self._unexpanded.entries()
        for names in ([name for name, _, _ in operands], *(each.parameters for each in found)):
            for name, (_, dtype, format) in zip(names, operands, strict=False):
                if not self._unexpanded.has_template_parameter(f"DTYPE_{name.upper()}"):
                    yield name, dtype, format

    def _scan(self, macros: str, arch: int | None) -> Preprocessed:
        if (macros, arch) not in self._texts:
            code = unit.KEEP_QUALIFIERS + macros + self._includes
            source = cache.written({self._name: code}) / self._name
            options = toolchain.scan_options(self._project, self._folders, arch)
            text = Preprocessed(compiler.preprocess(source, options, mode=()))
            require_device_cpp(text)
            self._texts[macros, arch] = text
        return self._texts[macros, arch]

    def _entry(self, text: Preprocessed) -> Entry:
        found = [*entries(text.code)]
        interface = self._host.entries.get("opInterface.value", "") if self._host else ""
        named = [each for each in found if folded(each.name) in map(folded, (self._op, interface))]
        # Where a plain overload stands beside a template, the kind of keys chooses.
        has_template_keys = "ASCENDC_TPL_ARGS_DECL" in self._unexpanded
        named = [each for each in named if bool(each.takes_types) == has_template_keys] or named
        if len(named or found) != 1:
            names = ", ".join(entry.name for entry in found) or "none"
            raise BuildFailed(
                f"{self._name} must have one __global__ function that is named after {self._op};"
                f" it has {names}"
            )
        return (named or found)[0]


def _operands(call: Call) -> Iterable[tuple[str, DType, str]]:
    """Each operand's name, dtype and format. An absent one has those of the call's row."""
    prototype = call.prototype
    for operand, slot, dtype in zip(
        prototype.inputs + prototype.outputs,
        call.inputs + call.outputs,
        call.signature,
        strict=True,
    ):
        first = next(iter(tensors_in(slot)), None)
        yield operand.name, dtype, first.format if first else "ND"
