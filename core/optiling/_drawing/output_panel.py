"""The panel that shows which core writes which part of an output."""

import itertools

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from optiling._drawing.canvas import FAULT, colour_of
from optiling._drawing.owners import BEYOND, TWICE, UNWRITTEN, OwnerMap
from optiling.schedule import Family, Schedule
from optiling.schedule._report import Report

_FAULTY_CORE = "#f08a8a"
_MAX_LABELS, _MAX_OUTLINES = 160, 256
_STEPS, _STEP_SHARE = 4, 0.05
_LABEL_SHARE = 0.028  # of the panel's width and height


def draw_output(axes: Axes, owners: OwnerMap, schedule: Schedule, report: Report) -> None:
    if not owners.cells:
        axes.text(0.5, 0.5, f"{owners.name} is empty, or of unknown size.", ha="center")
        axes.set_axis_off()
        return
    special = _special_colours(report)
    # A fault that every core has, such as an overflow of the UB, names none.
    faulty = {finding.core for finding in report.faults if finding.element is None}
    present = set(itertools.chain(*owners.cells))
    colours = {
        core: to_rgb(_FAULTY_CORE) if core in faulty else colour_of(core) for core in present
    }
    colours |= {owner: to_rgb(colour) for owner, (colour, _) in special.items()}
    axes.imshow(
        [[colours[core] for core in row] for row in owners.cells],
        extent=(0, owners.columns, owners.rows, 0),
        aspect="auto",
        interpolation="nearest",
    )
    _label_cores(axes, owners)
    _mark_faults(axes, owners, report)
    legend = [words for owner, (_, words) in special.items() if owner in present and words]
    if faulty & present:
        legend.append("pink: a core with a fault")
    legend = [*_outline_tile(axes, owners, schedule), *legend]
    axes.set_title(f"The core that writes each part of {owners.name}\n{'; '.join(legend)}", size=10)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.set_xlabel("last axis" if owners.is_matrix else "element within the line")
    axes.set_ylabel("other axes" if owners.is_matrix else f"lines of {owners.columns} elements")


def _special_colours(report: Report) -> dict[int, tuple[str, str]]:
    """A colour and a legend for what no single core writes. That need not be a fault."""
    rules = {finding.rule for finding in report.faults}
    twice = rules & {"output-written-twice", "race"}
    return {
        UNWRITTEN: ("black", "black: unwritten")
        if "output-unwritten" in rules
        else ("0.93", "light grey: left as it is"),
        TWICE: (FAULT, "red: written twice") if twice else ("0.55", "dark grey: several writes"),
        BEYOND: ("white", ""),
    }


def _mark_faults(axes: Axes, owners: OwnerMap, report: Report) -> None:
    for finding in report.faults:
        if finding.element is not None and finding.tensor in owners.starts:
            element = max(owners.starts[finding.tensor] + finding.element, 0)
            row, column = divmod(min(element, owners.rows * owners.columns - 1), owners.columns)
            axes.plot(column + 0.5, row + 0.5, "X", color=FAULT, mec="white", ms=14, clip_on=False)


def _outline_tile(axes: Axes, owners: OwnerMap, schedule: Schedule) -> list[str]:
    """Outlines the largest copy to the output, and returns the words for it."""
    writes = [
        family
        for family in schedule.families
        if family.writes and family.region.role == "output" and family.region.name in owners.starts
    ]
    if not writes:
        return []
    tile = max(writes, key=lambda family: (family.bursts * family.length, -family.first))
    for row, rows, column, columns in _rectangles(tile, owners)[:_MAX_OUTLINES]:
        axes.add_patch(Rectangle((column, row), columns, rows, fill=False, lw=1.3, zorder=2.6))
    axes.set(xlim=(0, owners.columns), ylim=(owners.rows, 0))
    bursts = f"{tile.bursts} x " if tile.bursts > 1 else ""
    size = f"{bursts}{tile.region.element_at(tile.length)} elements, {tile.bursts * tile.length} B"
    return [f"outlined: the largest of {sum(family.copies for family in writes)} tiles, {size}"]


def _rectangles(tile: Family, owners: OwnerMap) -> list[tuple[int, int, int, int]]:
    """The first row, rows, first column and columns of each rectangle of a family's first copy."""
    width, element_at = owners.columns, tile.region.element_at
    first = owners.starts[tile.region.name] + element_at(tile.first)
    length, pitch, bursts = element_at(tile.length), element_at(tile.pitch), tile.bursts
    if pitch == length:
        length, bursts = length * bursts, 1
    if pitch == width and first % width + length <= width:
        return [(first // width, bursts, first % width, length)]
    rectangles = []
    for burst in range(min(bursts, _MAX_OUTLINES)):
        start, left = first + burst * pitch, length
        while left:
            row, column = divmod(start, width)
            rows, columns = max(left // width, 1) if column == 0 else 1, min(left, width - column)
            rectangles.append((row, rows, column, columns))
            start, left = start + rows * columns, left - rows * columns
    return rectangles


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
    numbered = set()
    for core, left, right, top, bottom in rectangles[:_MAX_LABELS]:
        is_sliver = min((right - left) / width, (bottom - top) / height) < _LABEL_SHARE
        if core < 0 or (is_sliver and core in numbered):
            continue
        # The numbers of thin stripes stand in steps.
        step = (core % _STEPS - _STEPS // 2) * _STEP_SHARE * is_sliver
        x = min(
            max((left + right) / 2 / width + step, (3 * left + right) / 4 / width),
            (left + 3 * right) / 4 / width,
        )
        y = (top + bottom) / 2 / height
        if all(max(abs(x - a), abs(y - b)) > _LABEL_SHARE for a, b in taken):
            numbered.add(core)
            taken.append((x, y))
            axes.text(
                x * owners.columns, y * owners.rows, str(core), ha="center", va="center", size=7
            )
