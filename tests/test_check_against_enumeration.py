"""The fast check, held to a count of every element that plain loops touch."""

import random
from collections import Counter, defaultdict

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optiling
from optiling import Tensor, Tiling, impl_op_optiling
from optiling._checking.check import judge
from optiling._checking.subject import subject_of
from optiling._describing.places import locate
from optiling._describing.walk import Walk
from optiling._model.call import tensors_in
from optiling.kernel import RoundRobin, Runs, Steps, cut
from optiling.schedule import Family, Loop, Region, Schedule
from support import B1, CASE_FILES, Count, prototype, registry_of, rules

WHERE = {"output-unwritten", "output-written-twice", "out-of-bounds", "integer-wrap", "no-progress"}


class TooLong(BaseException):
    pass


class Census(Walk):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.writes, self.writers, self.outside, self.budget = Counter(), Counter(), False, 400_000
        self.cores_at = defaultdict(set)

    def _enter(self, *arguments):
        self._spend(10)
        return super()._enter(*arguments)

    def _spend(self, work):
        self.budget -= work
        if self.budget < 0:
            raise TooLong

    def _move(self, copy, region, values):
        self._spend(copy.rows * copy.length)
        block, core = 256 // region.dtype.bits, locate(self._frames, {})[0]
        unit = self.unit or (block if copy.how in ("blocks", "padded") else 1)
        spill = -copy.length % block if copy.how == "padded" else 0
        room = max(-(-region.elements // unit) * unit - spill, region.elements)
        for row in range(copy.rows):
            first = copy.start.base + row * copy.pitch
            self.outside |= first < 0 or first + copy.length > room
            if copy.writes:
                if not copy.atomic:
                    self.writes.update((region.name, e) for e in range(first, first + copy.length))
                self.writers[core] += copy.length
            if copy.writes and copy.how == "padded":
                for element in range(first, first + -(-copy.length // block) * block):
                    self.cores_at[region.name, element].add(core)

    def first_wrong(self):
        waived = {waiver.tensor for waiver in self.waivers if waiver.rule == "output-unwritten"}
        for region in self.in_role("output"):
            written = (element for name, element in self.writes if name == region.name)
            for element in sorted(written) if region.partial else range(region.elements):
                place = region.name, element
                times = max(self.writes[place], len(self.cores_at.get(place, ())))
                if times > 1 or not (self.writes[place] or region.name in waived):
                    return region.name, element, times
        return None


def compare(subject):
    """Asserts that both readings agree on whether the copies are sound; returns what each saw."""
    census = Census(subject.data(), subject.launch())
    census.follow(subject.kernel.describe)
    report, _ = judge(subject)
    halted = census.halted or any(finding.rule in WHERE for finding in census.findings)
    faulty = halted or not census.block_dim or census.outside or census.first_wrong() is not None
    assert (report.cores_used is None) == faulty, report
    if not faulty:
        loads = list(census.writers.values()) or [1]
        assert report.cores_used == len(census.writers)
        assert report.balance == pytest.approx(sum(loads) / len(loads) / max(loads), abs=1e-3)
    return report, census


def boxes():
    loop = st.tuples(st.integers(1, 4), st.integers(-3, 9))
    return st.tuples(st.integers(0, 12), st.lists(loop, max_size=3))


def as_family(region, base, loops):
    base -= sum((count - 1) * stride for count, stride in loops if stride < 0)
    return Family(region, True, base, 1, loops=tuple(Loop(*loop) for loop in loops))


def touched(family):
    elements = [family.first]
    for count, stride, *_ in family.loops:
        elements = [each + turn * stride for each in elements for turn in range(count)]
    return elements


def findings_on(region, families):
    launch = Tiling(b"", 0, 1), optiling.platform(B1)
    return optiling.schedule.judge(Schedule([region], families), *launch).findings


@settings(max_examples=400)
@given(st.lists(boxes(), max_size=4), st.integers(0, 30))
def test_the_first_miscounted_element_is_found(given_boxes, size):
    y = Region("y", "output", size)
    families = [as_family(y, *box) for box in given_boxes]
    counts = Counter(element for family in families for element in touched(family))
    wrong = [(element, counts[element]) for element in range(size) if counts[element] != 1]
    found = [each for each in findings_on(y, families) if each.rule != "out-of-bounds"]
    assert [finding.element for finding in found] == [element for element, _ in wrong[:1]]
    for finding, (_, times) in zip(found, wrong, strict=False):
        assert (f"written {times} times" if times else "never written") in finding.message


@given(boxes(), st.integers(0, 40))
def test_witnesses_are_real_and_found_where_they_exist(box, element):
    x = Region("x", "input", element + 1)
    family = as_family(x, box[0] - 3, box[1])._replace(writes=False)
    turns = list(family.turns_at(element))
    strides = [loop.stride for loop in family.loops]
    assert all(family.first + sum(map(int.__mul__, each, strides)) == element for each in turns)
    assert len(turns) == touched(family).count(element)
    outside = [each for each in touched(family) if not 0 <= each <= element]
    findings = findings_on(x, [family])
    assert len(findings) == bool(outside)
    assert all(finding.element in outside for finding in findings)


@st.composite
def tiled_matrices(draw):
    """A sound tiling of a batch of matrices, of which up to one figure is then changed."""
    batch, rows, columns, height, width, cores = (draw(st.integers(1, 6)) for _ in range(6))
    tiles = batch * -(-rows // height) * -(-columns // width)
    figures = {"rows": rows, "columns": columns, "height": height, "width": width, "pitch": columns}
    figures |= {"total": tiles, "stride": cores, "block_dim": cores, "base": 0}
    figures |= {"each": tiles // cores, "longer": tiles % cores}
    if name := draw(st.sampled_from([None, *figures])):
        figures[name] += draw(st.sampled_from([-2, -1, 1, 2, 7]))
    return (batch, rows, columns), figures, draw(st.sampled_from(["runs", "robin", "shares"]))


@settings(max_examples=600)
@given(tiled_matrices())
def test_every_way_of_dealing_agrees_with_plain_loops(example):
    shape, f, way = example

    def describe(launch):
        axes = cut(f["rows"], f["height"]), cut(f["columns"], f["width"])
        if way == "shares":
            tiles = (
                (matrix, rows, columns)
                for matrix in launch.shares(Steps(shape[0]))
                for rows in launch.loop(axes[0])
                for columns in launch.loop(axes[1])
            )
        elif way == "runs":
            tiles = launch.deal(
                Runs(f["each"], longer=f["longer"], cores=f["stride"]), Steps(), *axes
            )
        else:
            tiles = launch.deal(RoundRobin(f["total"], f["stride"]), Steps(), *axes)
        for matrix, rows, columns in tiles:
            start = (matrix.number * f["rows"] + rows.start) * f["pitch"] + columns.start
            start = launch.held("the start", start + f["base"], "int8")
            launch.write("y", start, columns.length, None, rows=rows.length, pitch=f["pitch"])

    registry = registry_of(impl_op_optiling(prototype()).layout(Count).kernel(describe))
    result = Tiling(bytes(8), 0, max(f["block_dim"], 1))
    subject = subject_of("Op", [Tensor(shape, "float32")], None, None, B1, None, result, registry)
    report, census = compare(subject)
    sound_dealing = way != "robin" or f["stride"] == f["block_dim"]
    if (
        rules(report)
        and rules(report) <= {"output-unwritten", "output-written-twice"}
        and sound_dealing
    ):
        (finding,) = report.faults
        _, element, times = census.first_wrong()
        assert (finding.element, finding.rule == "output-unwritten") == (element, times == 0)


def altered(tiling, rng):
    """The same result with one field, or the block dim, a little off."""
    data, block_dim = tiling.data, tiling.block_dim
    names = [f.name for f in tiling.layout.fields if type(getattr(data, f.name)) is int]
    # A field that is 0 mostly belongs to another kernel of the same struct.
    name = rng.choices([None, *names], [10, *(10 if getattr(data, n) else 1 for n in names)])[0]
    change = rng.choice([lambda n: n + 1, lambda n: n - 1, lambda n: n * 2, lambda n: n + 32])
    if name:
        data = attrs.evolve(data, **{name: abs(change(getattr(data, name)))})
    else:
        block_dim = max(change(block_dim), 1)
    return Tiling(data, tiling.tiling_key, block_dim, tiling.workspaces, tiling.schedule_mode)


def subjects(path):
    for case in optiling.read_cases(path):
        if case.expect.get("data"):
            subject = subject_of(**case.arguments())
            if subject.kernel.layout_for(subject.tiling.tiling_key):
                yield subject


DESCRIBED = [path for path in CASE_FILES if "reduce" not in path.parts]


def with_indices(subject, rng):
    """Plain loops follow one value of each index, so both readings are given the same."""
    schedule = judge(subject)[1]
    legal = {each.tensor: each for each in schedule.indices} if schedule else {}
    if any(r.name in legal and r.elements > 300 for r in (schedule.regions if legal else ())):
        raise TooLong
    values = [
        np.array([rng.randrange(index.first, index.stop) for _ in range(tensor.elements)])
        if (index := legal.get(operand.name)) and index.first < index.stop
        else None
        for operand, tensor in zip(subject.call.prototype.inputs, subject.call.inputs, strict=True)
    ]
    return subject._replace(values=values)


def file_id(path):
    return f"{path.parent.parent.name}-{path.name}"


@pytest.mark.parametrize("path", DESCRIBED, ids=file_id)
def test_altered_results_of_real_kernels_get_the_verdict_of_plain_loops(path):
    rng = random.Random(0)
    small = [
        s
        for s in subjects(path)
        if 0 < sum(t.elements for t in tensors_in((s.call.outputs or s.call.inputs)[0])) < 20_000
    ]
    verdicts = Counter()
    for subject in rng.choices(small, k=60):
        try:
            wrong = altered(subject.tiling, rng)
            report, _ = compare(with_indices(subject, rng)._replace(tiling=wrong))
        except (TooLong, optiling.TilingRefused):  # the second: the change did not fit its field
            continue
        verdicts[report.status] += 1
    assert verdicts["fault"] >= 5
    assert verdicts["ok"] >= 1 or "kvcache" in path.name  # where the call fixes every figure


@pytest.mark.parametrize("path", DESCRIBED, ids=file_id)
def test_any_bytes_get_a_verdict(path):
    rng = random.Random(1)
    for subject in rng.choices(list(subjects(path)), k=120):
        data = bytearray(subject.tiling.tiling_data)
        for _ in range(rng.choice([1, 2, 8, len(data)])):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
        block_dim = rng.choice([subject.tiling.block_dim, 1, 65535])
        tiling = Tiling(data, subject.tiling.tiling_key, block_dim)
        assert judge(subject._replace(tiling=tiling))[0].status in ("ok", "fault")
