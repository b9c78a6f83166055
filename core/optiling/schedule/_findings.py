"""The rules' names, what they find, and how a rule is waived."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, get_args, get_origin

from attrs import evolve, field, frozen

from optiling._model.attributes import Attr
from optiling._model.call import Call
from optiling._model.errors import PluginError, TilingRefused, brief, unknown

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

RULES: Mapping[str, Severity] = MappingProxyType(
    {
        "output-unwritten": "error",
        "output-written-twice": "error",
        "race": "error",
        "read-unwritten": "error",
        "out-of-bounds": "error",
        "ub-overflow": "error",
        "cube-overflow": "error",
        "tile-over-buffer": "error",
        "buffer-limit": "error",
        "misaligned": "error",
        "integer-wrap": "error",
        "copy-limit": "error",
        "instruction-limit": "error",
        "operand-overlap": "error",
        "unsupported-instruction": "error",
        "no-progress": "error",
        "block-dim-zero": "error",
        "block-dim-limit": "error",
        "block-dim-over-cores": "error",
        "local-memory-limit": "error",
        "key-without-kernel": "error",
        "entry-misnamed": "warning",
        "layout-mismatch": "error",
        "operand-mismatch": "error",
        "workspace-too-small": "error",
        "barrier-without-batch": "error",
        "deadlock": "error",
        "queue-misuse": "error",
        "event-misuse": "error",
        "cube-tiling": "error",
        "matmul-misuse": "error",
        "flag-misuse": "error",
        "pipe-hazard": "error",
        "cache-line-shared": "error",
        "cache-stale": "error",
        "unbound-tensor": "error",
        "scratch-clobbered": "error",
        "kernel-crash": "error",
        "stream-race": "error",
        "wrong-memory": "error",
        "host-crash": "error",
        "wrong-value": "error",
        "tiling-dependent": "error",
        "threshold": "error",
        "padding-overrun": "warning",
        "input-unread": "warning",
        "input-overwritten": "warning",
        "soc-not-built": "warning",
        "unchecked": "warning",
        "not-finished": "warning",
        "undeclared-value-read": "error",
        "task-type-assumed": "note",
    }
)
# Only a real kernel can break these, and none of them changes what it is seen to do.
ORDER_RULES = ("pipe-hazard", "cache-line-shared", "cache-stale")


class Site(NamedTuple):
    """The `file` and `line` of the kernel, or of its description, that did something."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@frozen
class Finding:
    """One broken rule. Its first witness is in `core`, `tile`, `tensor` and `element`, if known.

    `site` is the source line at fault, and `earlier` one that led to it, such as the line that
    first read unwritten bytes. `access` is set where a rule reports reads and writes apart.
    `lowered_to` makes this one finding less severe than its rule. `waived` is the reason of the
    waiver that covers it, which makes it a note.
    """

    rule: str
    message: str
    core: int | None = None
    tile: str | None = None
    tensor: str | None = None
    element: int | None = None
    site: Site | None = field(default=None, kw_only=True)
    earlier: Site | None = field(default=None, kw_only=True)
    access: Literal["read", "write"] | None = field(default=None, kw_only=True)
    lowered_to: Severity | None = field(default=None, kw_only=True)
    waived: str | None = field(default=None, kw_only=True)

    @property
    def severity(self) -> Severity:
        """`error` for a fault, `warning`, or `note` for what even a strict check lets pass."""
        if self.waived:
            return "note"
        return max(RULES[self.rule], self.lowered_to or "error", key=SEVERITIES.index)

    @property
    def file(self) -> str | None:
        """The file of `site`."""
        return self.site.file if self.site else None

    @property
    def line(self) -> int | None:
        """The line of `site`."""
        return self.site.line if self.site else None

    def __str__(self) -> str:
        sites = [str(self.site)] if self.site else []
        if self.earlier:
            sites.append(f"earlier at {self.earlier}")
        place = f" ({'; '.join(sites)})" if sites else ""
        reason = f"; waived: {self.waived}" if self.waived else ""
        return f"{self.severity} {self.rule}: {self.message}{place}{reason}"


@frozen
class Waiver:
    """Turns the findings of a `rule` into notes that give the `reason`.

    With `tensor` it covers only that operand or workspace region: `y` for all of a list, `y[2]`
    for one member. With `file` it covers only findings in that file, which is the end of a path,
    or a whole path of a file or a folder. With `attrs` it holds only for the calls whose
    attributes fit: each name has a value, a list of values, or `{"not": either}`.
    """

    rule: str
    reason: str
    tensor: str | None = None
    file: str | None = field(default=None, kw_only=True)
    attrs: Mapping[str, Any] | None = field(default=None, kw_only=True, hash=False)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.rule, str) or self.rule not in RULES:
            raise PluginError(f"a waiver names an {unknown('rule', self.rule, RULES)}")
        if not (isinstance(self.reason, str) and self.reason.strip()):
            raise PluginError(f"the waiver of {self.rule} needs a reason, not {brief(self.reason)}")
        if not isinstance(self.tensor, str | None):
            raise PluginError(f"a waiver's tensor is {brief(self.tensor)}; accepted: a name")
        if not isinstance(self.file, str | None) or self.file == "":
            raise PluginError(f"a waiver's file is {brief(self.file)}; accepted: a path as text")
        if self.attrs is not None and not _is_condition(self.attrs):
            raise PluginError(
                f"a waiver's attrs is {brief(self.attrs)}; accepted: for each name a value,"
                " a list of values, or a table with only `not`"
            )

    def covers(self, finding: Finding) -> bool:
        """Whether the finding is of this rule, tensor and file. One with `attrs` needs a call."""
        names = (None, finding.tensor, (finding.tensor or "").partition("[")[0])
        if finding.rule != self.rule or self.tensor not in names or self.attrs:
            return False
        return self.file is None or bool(finding.file and _lies_in(finding.file, self.file))

    def for_call(self, call: Call) -> "Waiver | None":
        """The waiver without its `attrs` if the call fits them, and otherwise `None`."""
        declared = {attr.name: attr for attr in call.prototype.attrs}
        for name, wanted in (self.attrs or {}).items():
            try:
                if name not in declared or not _fits(declared[name], call.attrs[name], wanted):
                    return None
            except TilingRefused as error:
                raise PluginError(f"the waiver of {self.rule} fits no call: {error}") from None
        return evolve(self, attrs=None)


def _is_condition(attrs: object) -> bool:
    return isinstance(attrs, Mapping) and all(
        not isinstance(wanted, Mapping) or wanted.keys() == {"not"} for wanted in attrs.values()
    )


def _fits(attr: Attr, value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        return not _fits(attr, value, wanted["not"])
    is_list = isinstance(wanted, list | tuple)
    if get_origin(attr.type) is list:  # then a plain list is one value
        is_list = is_list and any(isinstance(each, list | tuple) for each in wanted)
        is_list = is_list and get_origin(*get_args(attr.type)) is not list
    return value in map(attr.convert, wanted if is_list else [wanted])


def _lies_in(file: str, place: str) -> bool:
    path = Path(os.path.realpath(file))
    if os.path.isabs(place):
        return path.is_relative_to(os.path.realpath(place))
    return path.parts[-len(Path(place).parts) :] == Path(place).parts
