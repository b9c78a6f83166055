"""Replay of kernels that work in place, gather, scatter, add atomically and wait for each other."""

import numpy as np
import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.kernel import Runs, Steps, cut
from support import B1, X, case_of, rules


def floats(*shape):
    return Tensor(shape, "float32")


def rotation(error):
    """Query and key change in place, and lie in one buffer with each token's heads together."""

    def describe(launch):
        heads = launch.buffer("heads", 2 * 24 * 4)
        launch.in_place("query_out", "query")
        launch.in_place("key_out", "key")
        for share in launch.shares(cut(10, 3)):
            for tokens in launch.loop(cut(share.length, 2)):
                first = share.start + tokens.start
                cos = launch.read("cos", first * (1 - error), 1, None, rows=tokens.length)
                for name, width, part in (("query", 16, heads), ("key", 8, heads[64:])):
                    copy = {"rows": tokens.length, "ub_pitch": 24, "how": "blocks"}
                    x = launch.read(name, first * width, width, part, **copy)
                    y = launch.compute(np.multiply, x, cos)
                    launch.write(f"{name}_out", first * width, width, part, y, **copy)

    inputs = {"query": floats(10, 16), "key": floats(10, 8), "cos": floats(10, 1)}
    outputs = {"query_out": floats(10, 16), "key_out": floats(10, 8)}
    return case_of(describe, inputs, outputs, lambda _, q, k, c: [q * c, k * c], block_dim=4)


def unpermuting(error, indices=None):
    """Each output row is the sum of two gathered rows; an index past the last row is skipped."""

    def describe(launch):
        row = launch.buffer("row", 32)
        for (token,) in launch.deal(Runs(1, longer=2), Steps()):
            total = 0
            for slot in launch.loop(Steps(2)):
                position = token.number * 2 + slot.number * (1 - error)
                at = launch.index("indices", position, 9, skips=lambda at: at >= 9)
                if at is not None:
                    total = launch.compute(np.add, total, launch.read("rows", at * 8, 8, row))
            launch.write("y", token.number * 8, 8, row, total)

    def define(call, rows, at):
        return [np.concatenate([rows, np.zeros_like(rows[:1])])[np.minimum(at, 9)].sum(axis=1)]

    at = Tensor((6, 2), "int32") if indices is None else indices
    inputs = {"rows": floats(9, 8), "indices": at}
    return case_of(describe, inputs, {"y": floats(6, 8)}, define, block_dim=4)


def caching(error):
    """Even blocks write a row of the key cache, and odd ones of the value cache."""

    def describe(launch):
        for parity, name in enumerate(("keys", "values")):
            launch.partly_written(name)
            launch.reset()
            buffer = launch.buffer("in", 32 * (1 + parity))
            for batch in launch.shares(Steps(3), first=parity, every=2):
                row = batch.number * 5 + launch.index("at", batch.number, 5) * (1 - error)
                new = launch.read("new", batch.number * 16 + parity * 8, 8, buffer)
                launch.write(name, row * 8, 8, buffer, new)

    def define(call, new, at, *caches):
        results = [cache.copy() for cache in caches]
        for parity, cache in enumerate(results):
            cache[range(3), at] = new[:, parity]
        return results

    caches = {"keys": floats(3, 5, 8), "values": floats(3, 5, 8)}
    inputs = {"new": floats(3, 2, 8), "at": Tensor((3,), "int32"), **caches}
    return case_of(describe, inputs, caches, define, block_dim=6)


def scattering(error):
    def describe(launch):
        launch.partly_written("var")
        buffer = launch.buffer("all", 1024)
        for (each,) in launch.deal(Runs(5), Steps()):
            update = launch.read("updates", each.number * 3, 3, buffer[256:])
            at = launch.index("indices", each.number, lambda call: call.input("var").shape[0])
            launch.write("var", at * 3, 3, buffer[256:], update, atomic=("add", "max")[error])

    def define(call, var, indices, updates):
        np.add.at(var := var.copy(), indices, updates)
        return [var]

    inputs = {"var": floats(7, 3), "indices": Tensor((20,), "int64"), "updates": floats(20, 3)}
    return case_of(describe, inputs, {"var": floats(7, 3)}, define, block_dim=4)


def centring(error):
    """In place, each core takes the sum of all shares off its own, after a barrier in its loop."""

    def describe(launch):
        launch.workspace("sums", 4, "float32")
        launch.in_place("y", "x")
        for share in launch.shares(cut(64, 16)):
            x = launch.read("x", share.start, 16, None)
            launch.write("sums", share.number, 1, None, launch.compute(np.sum, x))
            launch.barrier()
            sums = launch.read("sums", 0, 4 - error, None)
            y = launch.compute(lambda x, sums: x - sums.sum(), x, sums)
            launch.write("y", share.start, 16, None, y)

    x = np.arange(64, dtype="float32")
    launch = {"block_dim": 4, "workspaces": [2**25], "schedule_mode": 1}
    return case_of(describe, {"x": x}, {"y": x}, lambda _, x: [x - x.sum()], **launch)


def spilling(error):
    """Rows shorter than a block. In the right order, each write repairs the last one's padding."""

    def describe(launch):
        buffer = launch.buffer("row", 32)
        launch.waive("padding-overrun", "the allocation is padded")
        for _ in launch.cores():
            for row in launch.loop(Steps(8, 3)):
                start = 21 - row.start if error else row.start
                x = launch.read("x", start, 3, buffer, how="padded")
                launch.write("y", start, 3, buffer, x, how="padded")

    return case_of(describe, {"x": floats(8, 3)}, {"y": floats(8, 3)}, lambda _, x: [x])


def slicing(error):
    """x[:, 1::2], which a faulty kernel reads as x[:, 0::2]."""

    def describe(launch):
        for _ in launch.cores():
            x = launch.read("x", 1 - error, 1, None, rows=32, pitch=2)
            launch.write("y", 0, 1, None, x, rows=32)

    return case_of(describe, {"x": floats(8, 8)}, {"y": floats(8, 4)}, lambda _, x: [x[:, 1::2]])


@pytest.mark.parametrize(
    "case", [rotation, unpermuting, caching, scattering, centring, spilling, slicing]
)
def test_a_sound_kernel_replays_and_only_the_values_show_its_faulty_twin(case):
    assert optiling.replay(**case(0)).passes(strict=True)
    assert optiling.check(**case(1)).passes(strict=True)
    assert rules(optiling.replay(**case(1))) == {"wrong-value"}


def test_given_indices_are_replayed_and_a_negative_one_is_a_fault():
    indices = np.int32([[0, 8], [9, 1], [99, 99], [2, 2], [3, 4], [5, 6]])
    assert optiling.replay(**unpermuting(0, indices)).passes(strict=True)
    indices[5, 1] = -1
    assert rules(optiling.replay(**unpermuting(0, indices))) == {"out-of-bounds"}


def test_of_a_partly_written_output_only_the_written_part_is_compared():
    def case(value):
        def describe(launch):
            launch.partly_written("y")
            for _ in launch.cores():
                launch.write("y", 2, 3, None, value)

        return case_of(describe, {"x": X}, {"y": X}, lambda call, x: [np.full(8, 7)])

    assert optiling.replay(**case(7)).status == "ok"
    assert [fault.element for fault in optiling.replay(**case(6)).faults] == [2]


def test_a_great_many_phases_are_refused():
    def describe(launch):
        for _ in launch.cores():
            for tile in launch.loop(Steps(1500)):
                launch.write("y", tile.start, 1, None, 0)
                launch.barrier()

    with pytest.raises(TilingRefused, match="1501 phases"):
        optiling.replay(**case_of(describe, {"x": X}, {"y": floats(1500)}, lambda _, x: [x]))


@pytest.mark.parametrize("option", [{"seed": -1}, {"seed": 1.5}, {"max_bytes": "1G"}])
def test_a_wrong_option_is_refused(option):
    with pytest.raises(TilingRefused, match="accepted: an integer"):
        optiling.replay("Sigmoid", [X], soc=B1, **option)
