"""Laying out the picture with matplotlib."""

import itertools
import textwrap

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from optiling._checking.check import Subject
from optiling._drawing.owners import BEYOND, TWICE, UNWRITTEN, OwnerMap, owner_map
from optiling._model.call import tensors_in
from optiling.schedule import Schedule
from optiling.schedule._report import Report

_FAULT, _FAULTY_CORE = "#c1121f", "#f08a8a"
_SPECIAL = {UNWRITTEN: "black", TWICE: _FAULT, BEYOND: "white"}
# Light, and without red, which is kept for faults. Eleven, as no core count divides by it.
_PALETTE = (
    *("#8ecae6", "#ffd166", "#95d5b2", "#cdb4db", "#f6bd9b", "#a3b9f0"),
    *("#d9e58b", "#7fd6d0", "#e0c9a6", "#c9d1d9", "#f3c4e0"),
)
_MAX_FINDINGS, _MAX_LABELS = 4, 160


def picture(subject: Subject, report: Report, schedule: Schedule | None) -> Figure:
    # Names come from plugins and users, and must not be read as mathematical markup.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(10, 6), layout="constrained")
        axes = figure.subplot_mosaic("OU;FF", width_ratios=(4, 1), height_ratios=(6, 1))
        output = tensors_in(subject.call.outputs[0])
        what = output[0] if len(output) == 1 else f"{len(output)} tensors"
        figure.suptitle(
            f"{subject.call.prototype.op} on {subject.platform.name}: output {what},"
            f" key {subject.tiling.tiling_key}, block dim {subject.tiling.block_dim}",
            fontsize=12,
        )
        if schedule is None:
            axes["O"].text(0.5, 0.5, "The kernel cannot be followed.", ha="center", color=_FAULT)
            axes["O"].set_axis_off()
            axes["U"].set_axis_off()
        else:
            _draw_owners(axes["O"], owner_map(subject.call, schedule), report)
            _draw_buffers(axes["U"], schedule, subject.platform.ub_bytes)
        _draw_findings(axes["F"], report)
        return figure


def _colour(number: int) -> str:
    return _PALETTE[number % len(_PALETTE)]


def _draw_owners(axes: Axes, owners: OwnerMap, report: Report) -> None:
    if not owners.cells:
        axes.text(0.5, 0.5, f"{owners.name} is empty.", ha="center")
        axes.set_axis_off()
        return
    faulty = {finding.core for finding in report.faults if finding.element is None}
    colours = [
        [
            to_rgb(_SPECIAL.get(core) or (_FAULTY_CORE if core in faulty else _colour(core)))
            for core in row
        ]
        for row in owners.cells
    ]
    axes.imshow(
        colours, extent=(0, owners.columns, owners.rows, 0), aspect="auto", interpolation="nearest"
    )
    _label_cores(axes, owners)
    for finding in report.faults:
        if finding.element is not None and finding.tensor in owners.starts:
            element = max(owners.starts[finding.tensor] + finding.element, 0)
            row, column = divmod(min(element, owners.rows * owners.columns - 1), owners.columns)
            axes.plot(column + 0.5, row + 0.5, "X", color=_FAULT, mec="white", ms=14, clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(8, integer=True))
    legend = " (black: unwritten, red: fault)" if report.faults else ""
    axes.set_title(f"The core that writes each part of {owners.name}{legend}")
    axes.set_xlabel("last axis" if owners.is_matrix else "element within the line")
    axes.set_ylabel("other axes" if owners.is_matrix else f"lines of {owners.columns} elements")


def _label_cores(axes: Axes, owners: OwnerMap) -> None:
    """Numbers each rectangle of one core, largest first, unless that would cover a number."""
    height, width = len(owners.cells), len(owners.cells[0])
    rectangles: list[list[int]] = []  # core, left, right, top, bottom
    growing: dict[tuple[int, int, int], list[int]] = {}
    for row, line in enumerate(owners.cells):
        left = 0
        for core, run in itertools.groupby(line):
            key = (core, left, left := left + len(list(run)))
            if key not in growing or growing[key][4] < row:
                growing[key] = [*key, row, row]
                rectangles.append(growing[key])
            growing[key][4] = row + 1
    rectangles.sort(key=lambda r: (r[1] - r[2]) * (r[4] - r[3]))
    taken: list[tuple[float, float]] = []
    for core, left, right, top, bottom in rectangles[:_MAX_LABELS]:
        x, y = (left + right) / 2 / width, (top + bottom) / 2 / height
        if core >= 0 and all(abs(x - a) > 0.03 or abs(y - b) > 0.028 for a, b in taken):
            taken.append((x, y))
            axes.text(
                x * owners.columns, y * owners.rows, str(core), ha="center", va="center", size=7
            )


def _draw_buffers(axes: Axes, schedule: Schedule, limit: int) -> None:
    sizes = [float(buffer.nbytes * buffer.copies) for buffer in schedule.fullest_stage()]
    used, top = 0.0, max(sum(sizes), limit)
    for number, (buffer, size) in enumerate(zip(schedule.fullest_stage(), sizes, strict=True)):
        axes.bar(0, size / 1024, 1, used / 1024, color=_colour(number), edgecolor="white")
        if size > top / 18:
            label = f"{buffer.name}\n{buffer.copies} x {buffer.nbytes} B"
            axes.text(0, (used + size / 2) / 1024, label, ha="center", va="center", size=8)
        used += size
    over = used > limit
    axes.axhline(limit / 1024, color=_FAULT if over else "black", linestyle="--", linewidth=1.5)
    note = f"{used - limit:.0f} B over the limit" if over else "limit"
    axes.text(
        0, limit / 1024 + top / 1024 / 80, note, ha="center", color=_FAULT if over else "black"
    )
    axes.set(xlim=(-0.6, 0.6), ylim=(0, top / 1024 * 1.08), xticks=[], ylabel="KiB")
    axes.set_title(f"UB: {used / limit:.1%} used", color=_FAULT if over else "black")


def _draw_findings(axes: Axes, report: Report) -> None:
    axes.set_axis_off()
    lines = [
        (textwrap.shorten(f"{f.rule}: {f.message}", 150), _FAULT if f in report.faults else "0.3")
        for f in report.findings[:_MAX_FINDINGS]
    ]
    if not report.faults:
        summary = f"No fault found. {report.cores_used} cores write, balance {report.balance:.0%}."
        lines.insert(0, (summary, "black"))
    for number, (line, colour) in enumerate(lines[:_MAX_FINDINGS]):
        axes.text(0, 1 - number / _MAX_FINDINGS, line, va="top", color=colour, in_layout=False)
