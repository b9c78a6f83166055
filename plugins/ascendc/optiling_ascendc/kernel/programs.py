"""Building one instance of a kernel: for an architecture, a set of dtypes and a key."""

import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from optiling import Call, DType, OptilingError, TilingRefused
from optiling.kernel import Subject
from optiling.loading import BuildFailed
from optiling.schedule import Site
from optiling_ascendc import cache, compiler
from optiling_ascendc.diagnostics import is_users
from optiling_ascendc.host.operators import HostOperator
from optiling_ascendc.kernel import toolchain, unit
from optiling_ascendc.kernel.kernels import folded
from optiling_ascendc.kernel.keys import NoKernel, instance_of
from optiling_ascendc.kernel.scan import Entry, Text
from optiling_ascendc.kernel.settings import KernelSettings
from optiling_ascendc.progress import building
from optiling_ascendc.project import Project
from optiling_ascendc.tensors import tensors_in

_OUT_OF_REACH = {
    "runs on the cube cores": r"Matmul(Impl|Type)?\s*<|REGIST_MATMUL_OBJ|Mmad|Fixpipe|LoadData"
    r"|KERNEL_TYPE_(AIC_ONLY|MIX_AIC_1_[012])|CrossCore(Set|Wait)Flag|Catlass",
    "communicates between cores or chips": r"IB(Set|Wait)|Hccl\w*|GetHcclContext|shmem_\w+",
}
_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
# Where the key is used at compile time, each key needs a build of its own.
_NEEDS_LITERAL_KEY = re.compile(
    r"TILING_KEY_VAR|(constexpr|#\s*(el)?if)[^;{\n]*TILING_KEY_IS|REGISTER_TILING_FOR_TILINGKEY"
)


class Program:
    """A built kernel, and the source lines of its addresses."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Why CANN may have no kernel for some of the keys that this one serves.
        self.doubts: dict[int, NoKernel | None] = {}
        self._sites: dict[int, Site | None] = {0: None}

    def sites(self, addresses: Iterable[int]) -> dict[int, Site | None]:
        """The line that each return address follows; `None` for one outside the user's code."""
        if new := sorted(set(addresses) - self._sites.keys()):
            lines = subprocess.run(
                [compiler.tool("addr2line"), "-e", self.path],
                input="".join(f"{address - 1:x}\n" for address in new).encode(),
                capture_output=True,
            ).stdout.splitlines()
            self._sites |= dict.fromkeys(new) | dict(zip(new, map(_site, lines), strict=False))
        return self._sites


def _site(line: bytes) -> Site | None:
    match = re.match(r"(/.*):(\d+)( \(discriminator \d+\))?$", os.fsdecode(line))
    known = match and is_users(match[1]) and not Path(match[1]).is_relative_to(cache.folder())
    return Site(os.path.realpath(match[1]), int(match[2])) if match and known else None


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
        texts = (path.read_text("utf-8", errors="replace") for path in read)
        self._raw = _COMMENT.sub("", "\n".join(texts))
        self._literal_key = bool(_NEEDS_LITERAL_KEY.search(self._raw))
        self.has_threads = bool(re.search(r"\b(dim3|Dim3)\b", self._raw))
        # Failures are kept as well, or each case of a sweep would repeat a failing build.
        self._outcomes: dict[object, Program | OptilingError | NoKernel] = {}
        self._texts: dict[object, Text] = {}
        self._built: dict[Path, Program] = {}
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
        classes = self._host.classes if self._host else {}
        hosts = classes.get(key) or layout or classes.get(None) or next(iter(subject.layouts), None)
        code = [
            macros,
            unit.struct_macro(text, instance.struct, hosts),
            unit.missing_structs(text, [*subject.layouts, *filter(None, [hosts])]),
            self._includes,
            unit.field_comparison(layout),
            unit.entry_call(entry, instance.arguments, len(operands)),
        ]
        source = cache.written({self._name: "".join(code)}) / self._name
        steps: list[Callable[[], Path]] = [
            *toolchain.runtime_steps(),
            lambda: compiler.compile_object(
                source, toolchain.build_options(self._project, self._folders, arch, hooks)
            ),
        ]
        path = compiler.link(compiler.in_parallel(lambda step: step(), steps), ["-no-pie"])
        program = self._built.setdefault(path, Program(path))
        program.doubts[key] = instance.doubt
        return program

    def _macro_names(
        self, operands: tuple[tuple[str, DType, str], ...]
    ) -> Iterable[tuple[str, DType, str]]:
        """With no host, the operands' names are the tiler's, so the entry's own are added."""
        entries = [] if self._host else Text(f'# 1 "/{self._name}"\n{self._raw}').entries()
        for names in ([name for name, _, _ in operands], *(each.parameters for each in entries)):
            for name, (_, dtype, format) in zip(names, operands, strict=False):
                if not re.search(rf"\b(typename|class)\s+DTYPE_{name.upper()}\b", self._raw):
                    yield name, dtype, format

    def _scan(self, macros: str, arch: int | None) -> Text:
        if (macros, arch) not in self._texts:
            source = cache.written({self._name: macros + self._includes}) / self._name
            options = toolchain.scan_options(self._project, self._folders, arch)
            try:
                text = Text(compiler.preprocess(source, options, mode=()))
            except BuildFailed:
                _require_vector_kernel(self._raw)
                raise
            _require_vector_kernel(text.code)
            self._texts[macros, arch] = text
        return self._texts[macros, arch]

    def _entry(self, text: Text) -> Entry:
        entries = text.entries()
        interface = self._host.entries.get("opInterface.value", "") if self._host else ""
        named = [
            each for each in entries if folded(each.name) in map(folded, (self._op, interface))
        ]
        # Where a plain overload stands beside a template, the kind of keys chooses.
        has_template_keys = "ASCENDC_TPL_ARGS_DECL" in self._raw
        named = [each for each in named if bool(each.takes_types) == has_template_keys] or named
        if len(named or entries) != 1:
            found = ", ".join(entry.name for entry in entries) or "none"
            raise BuildFailed(
                f"{self._name} must have one __global__ function that is named after {self._op};"
                f" it has {found}"
            )
        return (named or entries)[0]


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


def _require_vector_kernel(code: str) -> None:
    for what, pattern in _OUT_OF_REACH.items():
        if found := re.search(rf"\b({pattern})(?:\b|(?<=<))", code):
            raise TilingRefused(
                f"the kernel uses {found[1].rstrip('< ')}, so it {what}; only vector kernels can"
                " be traced"
            )
