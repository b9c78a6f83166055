"""Findings, and the rules that make them."""

from typing import Literal

from attrs import frozen

from optiling._model.result import Tiling

Severity = Literal["error", "warning"]

RULES: dict[str, Severity] = {
    "output-unwritten": "error",
    "output-written-twice": "error",
    "out-of-bounds": "error",
    "ub-overflow": "error",
    "tile-over-buffer": "error",
    "misaligned": "error",
    "integer-wrap": "error",
    "copy-limit": "error",
    "no-progress": "error",
    "block-dim-zero": "error",
    "block-dim-limit": "error",
    "block-dim-over-cores": "error",
    "key-without-kernel": "error",
    "layout-mismatch": "error",
    "operand-mismatch": "error",
    "workspace-too-small": "error",
    "barrier-without-batch": "error",
    "wrong-value": "error",
    "padding-overrun": "warning",
    "soc-not-built": "warning",
    "unchecked": "warning",
}


@frozen
class Finding:
    """One broken rule. Its first witness is in `core`, `tile`, `tensor` and `element`, if known."""

    rule: str
    message: str
    core: int | None = None
    tile: str | None = None
    tensor: str | None = None
    element: int | None = None

    @property
    def severity(self) -> Severity:
        """`error` for a fault, or `warning`."""
        return RULES[self.rule]


@frozen
class Report:
    """The verdict on one `tiling`, from the kernel description of `tiler`.

    `status` is `fault` if any finding is an error, `unchecked` if no kernel is described, and
    otherwise `ok`: no fault was found in what the description covers. `cores_used` counts the
    cores that write. `balance` is their mean load over the largest, so 1 is even; both are `None`
    beside faults in the copies. `ub_bytes` is what each core allocates, of `ub_limit`.
    """

    status: Literal["ok", "fault", "unchecked"]
    findings: tuple[Finding, ...]
    tiler: str
    tiling: Tiling
    cores_used: int | None = None
    balance: float | None = None
    ub_bytes: int | None = None
    ub_limit: int | None = None

    @property
    def faults(self) -> list[Finding]:
        """The findings that are errors."""
        return [finding for finding in self.findings if finding.severity == "error"]
