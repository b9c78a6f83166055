"""The instances of an operator's kernel: one for each architecture, set of dtypes and key."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from optiling import Call, DType, Finding
from optiling.kernel import Subject
from optiling.loading import BuildFailed
from optiling_ascendc.host.operators import HostOperator
from optiling_ascendc.kernel import task_types, unit
from optiling_ascendc.kernel.building import KernelSource, Program
from optiling_ascendc.kernel.keys import NoKernel, instance_of
from optiling_ascendc.kernel.names import folded
from optiling_ascendc.kernel.scan import GlobalFunction, Preprocessed, entries
from optiling_ascendc.kernel.settings import KernelSettings
from optiling_ascendc.project import Project
from optiling_ascendc.tensors import tensors_in


class Programs:
    """Each instance is built when it is first needed."""

    def __init__(
        self,
        project: Project,
        settings: KernelSettings,
        op: str,
        source: Path,
        host: HostOperator | None,
    ) -> None:
        self._op, self._host, self._is_found_by_name = op, host, not settings.entry
        self._source = KernelSource(
            project, [*settings.force_include, source], task_type=settings.task_type
        )
        self._literal_key = self._source.unexpanded.needs_literal_key()
        self._has_needed_hooks = False
        self._starts_with_hooks: dict[object, bool] = {}

    def get(self, subject: Subject, hooks: bool) -> Program:
        """The program for a launch. With `hooks`, it records raw loads and stores too.

        Once an instance has needed those, a new one has them at once, which mostly spares a build.
        """
        tiling, operands = subject.tiling, tuple(_operands(subject.call))
        arch = subject.platform.npu_arch
        key = arch, operands, tiling.tiling_key, tiling.layout
        self._has_needed_hooks |= hooks
        hooks |= self._starts_with_hooks.setdefault(key, self._has_needed_hooks)
        return self._source.once((key, hooks), arch, lambda: self._build(subject, operands, hooks))

    def _build(
        self, subject: Subject, operands: tuple[tuple[str, DType, str], ...], hooks: bool
    ) -> Program:
        arch = subject.platform.npu_arch
        key, layout = subject.tiling.tiling_key, subject.tiling.layout
        is_parameter = self._source.unexpanded.has_template_parameter
        macros = unit.operand_macros(self._macro_names(operands), is_parameter)
        macros += unit.key_macros(key) if self._literal_key else ""
        text = self._source.scan(macros, arch)
        entry = self._entry(text)
        instance = instance_of(key, text, entry)
        classes = self._host.classes if self._host else {}
        # A kernel names a struct of its own where it wants that, and not the host's default class.
        is_named = layout and None in classes and unit.is_kernels_own(text, layout)
        hosts = classes.get(key) or (None if is_named else layout) or classes.get(None)
        hosts = hosts or next(iter(subject.layouts), None)
        reports_shapes = bool(self._host and self._host.computed_shapes)
        stated = task_types.task_type_of(key, text, entry, instance.task_type)
        program = self._source.build(
            macros,
            arch,
            self._source.task_type(stated, entry.name, macros, arch),
            hooks,
            before=unit.struct_macro(text, instance.struct, hosts)
            + unit.missing_structs(text, [*subject.layouts, *filter(None, [hosts])]),
            after=unit.field_comparison(layout)
            + unit.operator_call(text, entry, instance.arguments, len(operands) + reports_shapes),
        )
        program.findings[key] = [*self._findings(text, entry, instance.doubt)]
        return program

    def _findings(
        self, text: Preprocessed, entry: GlobalFunction, doubt: NoKernel | None
    ) -> Iterator[Finding]:
        if doubt:
            message = f"{doubt}; TILING_KEY_IS names it, so it was run all the same"
            yield Finding("key-without-kernel", message, site=doubt.site, lowered_to="warning")
        if self._host and self._is_found_by_name:
            stated = (self._host.entries.get(f"{key}.value") for key in ("opInterface", "opFile"))
            if folded(entry.name) not in map(folded, (self._op, *filter(None, stated))):
                message = (
                    f"the entry is called {entry.name}, but CANN's build looks for the name of"
                    f" {self._op} in lower case with underscores"
                )
                yield Finding("entry-misnamed", message, site=text.site(entry.head))

    def _macro_names(
        self, operands: tuple[tuple[str, DType, str], ...]
    ) -> Iterable[tuple[str, DType, str]]:
        """With no host, the operands' names are the tiler's, so the entry's own are added."""
        found = [] if self._host else self._source.unexpanded.entries()
        for names in ([name for name, _, _ in operands], *(each.parameters for each in found)):
            for name, (_, dtype, format) in zip(names, operands, strict=False):
                yield name, dtype, format

    def _entry(self, text: Preprocessed) -> GlobalFunction:
        found = [*entries(text.code)]
        interface = self._host.entries.get("opInterface.value", "") if self._host else ""
        named = [each for each in found if folded(each.name) in map(folded, (self._op, interface))]
        # Where a plain overload stands beside a template, the kind of keys chooses.
        has_template_keys = "ASCENDC_TPL_ARGS_DECL" in self._source.unexpanded
        named = [each for each in named if bool(each.takes_types) == has_template_keys] or named
        if len(named or found) != 1:
            names = ", ".join(entry.name for entry in found) or "none"
            raise BuildFailed(
                f"{self._source.name} must have one __global__ function that is named after"
                f" {self._op}; it has {names}"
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
