"""The rules and figures of any schedule, held to a list of who touches each byte."""

import itertools
import random
from collections import Counter, defaultdict

import pytest

from optiling import Platform, Tiling
from optiling.schedule import Choice, Dealing, Family, Loop, Region, Schedule, judge

CHIP = Platform(vector_cores=5, ub_bytes=1024)
OWNERSHIP = {"output-unwritten", "output-written-twice", "race", "read-unwritten"}


def core_of(number, dealing):
    if dealing is None:
        return number
    if dealing.cycle:
        return number % dealing.cycle
    for core in itertools.count():
        number -= dealing.each + (core < dealing.longer)
        if number < 0:
            return core


def bursts_of(family):
    for turns in itertools.product(*(range(loop.count) for loop in family.loops)):
        turned = list(zip(family.loops, turns, strict=True))
        number = family.core + sum(loop.core_step * turn for loop, turn in turned)
        first = family.first + sum(loop.stride * turn for loop, turn in turned)
        for burst in range(family.bursts):
            yield core_of(number, family.dealing), first + burst * family.pitch


def broken_rules(region, touches, traced):
    """The errors at one byte. A touch is a core and its family."""
    is_output, broken = region.role == "output", set()
    twice = "output-written-twice" if is_output else "race"
    writes = [(core, family) for core, family in touches if family.writes]
    if is_output and not (writes or region.partial or region.initialised):
        broken.add("output-unwritten")
    for (core, one), (other_core, other) in itertools.permutations(touches, 2):
        if one.phase != other.phase or not one.writes or (one.atomic and other.atomic):
            continue
        if core != other_core:
            broken.add(twice if other.writes else "race")
        elif is_output and not traced and other.writes and not (one.atomic or other.atomic):
            broken |= set() if "fill" in (one.kind, other.kind) else {twice}
    for core, family in touches:
        if not region.initialised and (family.atomic or not (family.writes or traced)):
            before = (
                write.phase < family.phase or (write.phase, writer) == (family.phase, core)
                for writer, write in writes
                if not write.atomic
            )
            broken |= set() if any(before) else {"read-unwritten"}
    return broken


def tiling_families(rng, region, rows, columns):
    """Families that write a matrix exactly once, in tiles that are dealt in one of several ways."""
    height, width = rng.randint(1, 4), rng.randint(1, columns)
    across = -(-columns // width)
    dealing = rng.choice(
        [None, Dealing(cycle=rng.randint(1, 7)), Dealing(rng.randint(1, 9), rng.randint(0, 3))]
    )
    steps = (across, 1) if dealing else rng.choice([(1, 0), (0, 1), (across, 1), (0, 0), (2, 1)])
    parts = (
        [(0, total // size, size), (total // size, 1, total % size)]
        for total, size in ((rows, height), (columns, width))
    )
    for (row, down, bursts), (column, along, length) in itertools.product(*parts):
        if down and along and bursts and length:
            loops = (Loop(down, height * columns, steps[0]), Loop(along, width, steps[1]))
            first, core = (
                row * height * columns + column * width,
                row * steps[0] + column * steps[1],
            )
            yield Family(region, True, first, length, core, loops, bursts, columns, dealing=dealing)


def disturbed(rng, family):
    change = rng.randrange(6)
    if change == 0:
        return family._replace(first=family.first + rng.choice([1, 2, 3, family.pitch]))
    if change == 1:
        return family._replace(core=family.core + rng.randint(1, 2))
    if change == 2:
        return family._replace(length=family.length + 1)
    loops, at = list(family.loops), rng.randrange(2)
    count, stride, step, _ = loops[at]
    loops[at] = [
        Loop(max(count - 1, 1), stride, step),
        Loop(count, rng.choice([0, stride - 1, stride + 1, 2 * stride]), step),
        Loop(count, stride, 0 if family.dealing else step + 1),
    ][change - 3]
    return family._replace(loops=tuple(loops))


def reversed_loop(family):
    """The same copies, with the outer loop run backwards."""
    (count, stride, step, _), inner = family.loops
    if family.dealing:
        return family
    first, core = family.first + stride * (count - 1), family.core + step * (count - 1)
    return family._replace(first=first, core=core, loops=(Loop(count, -stride, -step), inner))


def random_schedule(rng):
    rows, columns = rng.randint(1, 40), rng.randint(1, 12)
    flags = {name: rng.random() < 0.3 for name in ("initialised", "partial")}
    region = Region("r", rng.choice(["output", "workspace"]), rows * columns, **flags)
    first = list(tiling_families(rng, region, rows, columns))
    families = [each._replace(kind=rng.choice(["exact", "fill"])) for each in first]
    for _ in range(rng.randint(0, 2)):
        use = rng.choice([{}, {"atomic": "add"}, {"writes": False}, {"writes": False}])
        again = rng.choice([first, list(tiling_families(rng, region, rows, columns))])
        phase = rng.randint(0, 1)
        families += [each._replace(phase=phase, **use) for each in again]
    for _ in range(rng.choice([0, 1, 1, 2])):
        at = rng.randrange(len(families))
        families[at] = disturbed(rng, families[at])
    families = [reversed_loop(each) if rng.random() < 0.2 else each for each in families]
    families.sort(key=lambda family: not family.writes or bool(family.atomic))
    return Schedule([region], families, traced=rng.random() < 0.5)


def report_on(schedule):
    return judge(schedule, Tiling(b"", 0, 5, [2**20]), CHIP)


@pytest.mark.parametrize("seed", range(4))
def test_ownership_agrees_with_a_list_of_all_touches(seed):
    rng, seen = random.Random(seed), Counter()
    for _ in range(400):
        schedule = random_schedule(rng)
        (region,) = schedule.regions
        touches = defaultdict(list)
        for family in schedule.families:
            for core, first in bursts_of(family):
                for byte in range(first, first + family.length):
                    touches[byte].append((core, family))
        broken = {
            byte: rules
            for byte in range(region.elements)
            if (rules := broken_rules(region, touches[byte], schedule.traced))
        }
        found = [fault for fault in report_on(schedule).faults if fault.rule in OWNERSHIP]
        assert len(found) == bool(broken), schedule
        for fault in found:
            assert fault.rule in broken.get(fault.element, ()), schedule
            if not any(family.dealing for family in schedule.families):
                assert fault.element == min(broken), schedule
        seen.update([fault.rule for fault in found] or ["sound"])
    assert set(seen) == {*OWNERSHIP, "sound"}
    assert seen["sound"] > 80


@pytest.mark.parametrize("seed", range(2))
def test_figures_agree_with_a_list_of_all_bursts(seed):
    rng, x = random.Random(seed), Region("x", "input", 10**6)
    y = Region("y", "output", 10**6, partial=True)
    for _ in range(300):
        families = [
            reversed_loop(disturbed(rng, family))._replace(writes=writes, atomic=atomic)
            for region, writes, atomic in ((x, False, None), (y, True, "add"))
            for family in tiling_families(rng, region, rng.randint(1, 60), rng.randint(1, 12))
        ]
        initialised = y._replace(initialised=True)
        families = [f._replace(region=initialised) if f.writes else f for f in families]
        by_core, by_block, moved, bursts = Counter(), Counter(), Counter(), 0
        for family in families:
            assert list(family.unrolled()) == list(bursts_of(family))
            for block, _ in bursts_of(family):
                by_core[block % 5] += family.length
                by_block.update({block: family.length} if family.writes else {})
                moved[family.writes] += family.length
                bursts += 1
        report = report_on(Schedule([x, initialised], families))
        traffic = report.traffic
        assert (traffic.read_bytes, traffic.written_bytes) == (moved[False], moved[True])
        assert traffic.mean_burst_bytes == moved.total() / bursts
        assert +Counter(dict(enumerate(traffic.core_bytes))) == by_core
        assert traffic.idle_cores == 5 - len(by_core)
        assert traffic.load_ratio == pytest.approx(max(by_core.values()) / (moved.total() / 5))
        assert report.cores_used == len(by_block)
        balance = by_block.total() / len(by_block) / max(by_block.values())
        assert report.balance == pytest.approx(balance, abs=1e-4)


def test_indexed_writes_agree_with_all_legal_values():
    rng, verdicts = random.Random(0), Counter()
    for _ in range(300):
        cores, values, length = rng.randint(1, 3), rng.randint(1, 4), rng.randint(1, 3)
        stride, pitch = rng.randint(1, 3), rng.randint(0, 13)
        y = Region("y", "output", rng.randint(20, 40), partial=True)
        index = Choice(values, stride, position_steps=(1,))
        family = Family(y, True, 0, length, loops=(Loop(cores, pitch, 1),), choices=(index,))
        expected = set()
        for chosen in itertools.product(range(values), repeat=cores):
            starts = [core * pitch + value * stride for core, value in enumerate(chosen)]
            times = Counter(start + at for start in starts for at in range(length))
            expected |= {"out-of-bounds" for byte in times if byte >= y.elements}
            expected |= {"output-written-twice" for at in range(y.elements) if times[at] > 1}
        assert {fault.rule for fault in report_on(Schedule([y], [family])).faults} == expected
        verdicts[bool(expected)] += 1
    assert min(verdicts.values()) > 50
