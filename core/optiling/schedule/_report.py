"""The verdict on one tiling."""

import warnings
from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from optiling._model import html
from optiling._model.errors import OptilingWarning
from optiling._model.result import Tiling
from optiling.schedule._cores import MemoryUse
from optiling.schedule._estimate import Estimate
from optiling.schedule._findings import Finding, Waiver
from optiling.schedule._traffic import Traffic

Status = Literal["ok", "fault", "unchecked"]
_AGREEMENT = {
    "definition": "and the values agree",
    "itself": "but the kernel only agreed with itself, as there is no definition",
}


@frozen
class LargestError:
    """The largest `absolute` and `relative` errors in the output `tensor`.

    For a small element, the second is relative to the usual size of the output's elements.
    """

    tensor: str
    absolute: float
    relative: float

    def __str__(self) -> str:
        if not self.absolute:
            return "largest error 0"
        return f"largest error {self.absolute:.2g} in {self.tensor}, relative {self.relative:.2g}"


@frozen
class Report:
    """The verdict on one `tiling` of `tiler`. `kernel` names the kernel, if it is another's.

    `status` is `fault` if any finding is an error, `unchecked` if there is no kernel or it was not
    followed to its end, and otherwise `ok`: no fault was found in what was checked.

    `cores_used` counts the blocks that write. `balance` is their mean load over the largest, so 1
    is even. `traffic` says how good the tiling is. All three are `None` beside faults in the
    copies. `ub_bytes` is the most that a core allocates, of `ub_limit`, if buffers are described.
    `memories` has the same for each memory of the cube cores that is used.
    `margins` gives the used part of each limit by name, where 1 is at the limit. `waivers` are
    all that were in force. After a replay, `compared_with` says what the values were held to: the
    `definition`, or only the kernel `itself`. `largest_error` is between a real kernel and its
    definition, in the output with the largest relative one. `estimate` is that of the time, if one
    was asked for. `findings` has one of each rule, tensor and access; those at further lines are
    `elsewhere`.
    """

    status: Status
    findings: tuple[Finding, ...]
    tiler: str
    tiling: Tiling
    cores_used: int | None = None
    balance: float | None = None
    ub_bytes: int | None = None
    ub_limit: int | None = None
    memories: tuple[MemoryUse, ...] = field(default=(), kw_only=True)
    traffic: Traffic | None = field(default=None, kw_only=True)
    margins: Mapping[str, float] = field(factory=dict, kw_only=True, hash=False, repr=False)
    waivers: tuple[Waiver, ...] = field(default=(), kw_only=True)
    kernel: str | None = field(default=None, kw_only=True)
    compared_with: Literal["definition", "itself"] | None = field(default=None, kw_only=True)
    largest_error: LargestError | None = field(default=None, kw_only=True)
    estimate: Estimate | None = field(default=None, kw_only=True, repr=False)
    elsewhere: tuple[Finding, ...] = field(default=(), kw_only=True, eq=False, repr=False)

    @property
    def faults(self) -> list[Finding]:
        """The findings that are errors."""
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def unchecked(self) -> list[str]:
        """What was not checked, each with its cause."""
        said = [f.message for f in self.findings if f.rule in ("unchecked", "not-finished")]
        if self.ub_limit is None and not said and self.status == "unchecked":
            return [f"the tiler {self.tiler!r} has no kernel"]
        return said

    def passes(self, *, strict: bool = False) -> bool:
        """Whether there is no fault. If `strict`, also the status is `ok`, with notes at most."""
        if strict:
            return self.status == "ok" and all(each.severity == "note" for each in self.findings)
        return self.status != "fault"

    def _lines(self, scope: str = "") -> list[str]:
        """A summary, and then the findings and the figures. `scope` qualifies an `ok`."""
        if self.compared_with:
            scope = _AGREEMENT[self.compared_with]
        verdict = {"ok": f"no fault found {scope}", "fault": "FAULT", "unchecked": "unchecked"}
        parts = [verdict[self.status].strip()]
        if self.status == "unchecked" and not self.findings:
            parts += self.unchecked
        elif self.unchecked and self.status != "unchecked":
            parts.append("partly unchecked")
        if self.largest_error and self.status == "ok":
            parts.append(str(self.largest_error))
        if self.kernel:
            parts.append(f"judged against {self.kernel}")
        if self.cores_used is not None:
            parts.append(f"cores used {self.cores_used}, balance {self.balance:.0%}")
        if self.ub_bytes is not None:
            parts.append(f"UB {self.ub_bytes} of {self.ub_limit} bytes")
        elif self.ub_limit is not None and not self.memories:
            parts.append("UB not described")
        figures = [", ".join(map(str, self.memories))] if self.memories else []
        figures += [str(self.traffic)] if self.traffic and self.traffic.copies else []
        figures += [self.estimate.summary] if self.estimate else []
        return ["; ".join(parts), *map(str, self.findings), *figures]

    def __str__(self) -> str:
        return "\n  ".join(self._lines())

    def _repr_html_(self) -> str:
        summary, *details = self._lines()
        return html.table(summary, [[line] for line in details])

    def __bool__(self) -> bool:
        if self.status == "fault":
            warnings.warn(
                f"a Report is always true, and this one has a fault ({self.faults[0].rule});"
                " test report.passes() instead",
                OptilingWarning,
                stacklevel=2,
            )
        return True
