"""Thirteen faults that real tilers had. Each is caught; its corrected twin and a neighbour pass."""

import math

import pytest

import optiling
from optiling import (
    Attr,
    Operand,
    Platform,
    Tensor,
    Tiling,
    TilingRefused,
    ceil_div,
    impl_op_optiling,
    int64,
    normalize_axes,
    tiling_data,
)
from optiling.kernel import Steps, cut
from support import Count, prototype, registry_of, rules

UB = 196608
FAULTS = []


@tiling_data
class Data:
    total: int64
    step: int64
    extra: int64 = 0


def fault(rule, failing, neighbour, cores=1):
    """Registers a function that builds the operator, faulty or `fixed`."""

    def register(build):
        FAULTS.append(pytest.param(build, rule, failing, neighbour, cores, id=build.__name__))

    return register


def operator(tile, describe, keys=None, **changes):
    return (
        impl_op_optiling(prototype(**changes)).tiling(tile).layout(Data).kernel(describe, keys=keys)
    )


def size(context):
    return context.input("x").elements


def write_shares(launch):
    for share in launch.shares(cut(launch.data.total, launch.data.step)):
        launch.write("y", share.start, share.length, None)


def write_tiles(launch, *buffers, output="y", **copy):
    for _ in launch.cores():
        for tile in launch.loop(cut(launch.data.total, launch.data.step)):
            launch.write(output, tile.start, tile.length, *buffers, **copy)


@fault("ub-overflow", (12289,), (12288,))
def a_queue_not_counted(fixed):
    def tile(context):
        return Tiling(Data(size(context), min(size(context), UB // (16 if fixed else 8))), 0, 1)

    def describe(launch):
        for output in filter(launch.has, ("y", "y2")):
            queue = launch.buffer(output, 4 * launch.data.step, copies=2)
            write_tiles(launch, queue, output=output)

    return operator(tile, describe, outputs=[Operand(name, optional=True) for name in ("y", "y2")])


@fault("integer-wrap", (1024, 4096, 256), (1023, 4096, 256))
def a_product_formed_in_32_bits(fixed):
    def tile(context):
        floats = size(context) * 2
        floats = floats if fixed else (floats + 2**31) % 2**32 - 2**31
        return Tiling(Data(size(context), size(context)), 0, 1, [floats * 4 % 2**64])

    def describe(launch):
        launch.workspace("spectrum", 2 * launch.data.total, "float32")
        write_shares(launch)

    return operator(tile, describe)


@fault("integer-wrap", (2**29 + 4096,), (2**29,))
def the_32_bit_kernel_for_too_much_work(fixed):
    def tile(context):
        largest = size(context) * (4 if fixed else 1)
        return Tiling(Data(size(context), 4096), 64 if largest > 2**31 else 32, 1)

    def describe(launch):
        for _ in launch.cores():
            for tile in launch.loop(cut(launch.data.total, launch.data.step)):
                launch.held("the byte offset", tile.start * 4, f"int{launch.key}")
                launch.write("y", tile.start, tile.length, None)

    return operator(tile, describe)


@fault("integer-wrap", (2, 65536), (2, 65535))
def an_instructions_field_limit(fixed):
    def tile(context):
        rows, channels = context.input("x").shape
        return Tiling(Data(rows, channels), int(channels <= 65535 or not fixed), 1)

    def describe(launch):
        rows, channels = launch.data.total, launch.data.step
        for _ in launch.cores():
            pitch = launch.held("the stride", channels, "uint16") if launch.key else channels
            for column in launch.loop(cut(channels, 64)):
                launch.write("y", column.start, column.length, None, rows=rows, pitch=pitch)

    return operator(tile, describe)


@fault("block-dim-zero", (1, 0), (1, 1))
def an_empty_axis(fixed):
    def tile(context):
        shape = context.input("x").shape
        rows = math.prod(shape[:-1]) if fixed else size(context) // max(shape[-1], 1)
        return Tiling(Data(rows, 1), 0, rows)

    return operator(tile, write_shares, infer_shapes=lambda call: [call.input("x").shape[:-1]])


@fault("no-progress", (4, 6145), (4, 6144))
def a_tile_factor_of_zero(fixed):
    def tile(context):
        rows, length = context.input("x").shape
        factor = 98304 // (8 * length)
        while factor > fixed and 2 * factor * length * 8 > 98304:
            factor -= 1
        return Tiling(Data(rows * length, factor * length), 0, 1)

    return operator(
        tile, lambda launch: write_tiles(launch, launch.buffer("rows", 8 * launch.data.step))
    )


@fault("misaligned", (8193,), (8224,))
def a_tail_shorter_than_a_block(fixed):
    def tile(context):
        return Tiling(
            Data(size(context), 8160 if fixed and 0 < size(context) % 8192 < 32 else 8192), 0, 1
        )

    def describe(launch):
        write_tiles(launch, launch.buffer("slice", launch.data.step), how="backstep")

    return operator(tile, describe, dtypes=[("float32", "int8")])


@fault("misaligned", (2, 4), (2, 8))
def a_misaligned_row_in_the_ub(fixed):
    def tile(context):
        rows, length = context.input("x").shape
        return Tiling(Data(rows, length, optiling.align_up(length, 8 if fixed else 1)), 0, 1)

    def describe(launch):
        data, queue = launch.data, launch.buffer("tile", 1024)
        for _ in launch.cores():
            launch.write("y", 0, data.step, queue, rows=data.total, ub_pitch=data.extra)

    return operator(tile, describe)


@fault("block-dim-over-cores", (1, 4097), (1, 4096), cores=64)
def block_dim_above_the_core_count(fixed):
    def tile(context):
        step = 64 * (ceil_div(size(context), 64 * 64) if fixed else 1)
        return Tiling(Data(size(context), step), 0, 64 if fixed else ceil_div(size(context), step))

    def describe(launch):
        launch.one_block_per_core()
        write_shares(launch)

    return operator(tile, describe)


@fault("key-without-kernel", (1,), (2,))
def a_key_with_no_kernel(fixed):
    def tile(context):
        fast = (2, 4, 8) if fixed else (1, 2, 4, 8)
        return Tiling(Data(size(context), 8), size(context) if size(context) in fast else 0, 1)

    return operator(tile, write_shares, keys=[0, 2, 4, 8])


@fault("layout-mismatch", (8,), (9,))
def a_layout_mismatch(fixed):
    @tiling_data
    class Shorter:
        total: int64
        step: int64

    host = Data if fixed else Shorter

    def tile(context):
        key = size(context) % 2
        return Tiling((host, Data)[key](size(context), 16), key, 1)

    tiler = impl_op_optiling(prototype()).tiling(tile).layout(host, [0]).layout(Data, [1])
    return tiler.kernel(write_shares, keys={0: Data, 1: Data})


@fault("barrier-without-batch", (65,), (64,), cores=8)
def a_barrier_without_co_scheduling(fixed):
    def tile(context):
        return Tiling(Data(size(context), 64), 0, ceil_div(size(context), 64), [], int(fixed))

    def describe(launch):
        write_shares(launch)
        launch.barrier()

    return operator(tile, describe)


def check(tiler, shape, cores=1, attrs=None):
    chip, inputs = Platform(vector_cores=cores, ub_bytes=UB), [Tensor(shape, "float32")]
    return optiling.check("Op", inputs, None, attrs, soc=chip, registry=registry_of(tiler))


@pytest.mark.parametrize(("build", "rule", "failing", "neighbour", "cores"), FAULTS)
def test_fault_is_caught_and_its_twin_passes(build, rule, failing, neighbour, cores):
    assert rules(check(build(fixed=False), failing, cores)) == {rule}
    assert check(build(fixed=False), neighbour, cores).findings == ()
    assert check(build(fixed=True), failing, cores).findings == ()


def test_a_duplicate_axis():
    def build(fixed):
        def tile(context):
            axes, rank = context.attrs["axes"], context.input("x").rank
            sliced = normalize_axes(axes, rank) if fixed else {axis % rank for axis in axes}
            return Tiling(Count(sum(1 << axis for axis in sliced)), 0, 1)

        def describe(launch):
            sliced = launch.data.elements.bit_count()
            launch.expect("the number of sliced axes", sliced, lambda call: len(call.attrs["axes"]))
            for only in launch.shares(Steps(1, 4)):
                launch.write("y", only.start, only.length, None)

        declared = prototype(attrs=[Attr("axes", list[int])])
        return impl_op_optiling(declared).tiling(tile).layout(Count).kernel(describe)

    assert rules(check(build(False), (2, 2), attrs={"axes": [1, -1]})) == {"operand-mismatch"}
    assert check(build(False), (2, 2), attrs={"axes": [0, -1]}).findings == ()
    with pytest.raises(TilingRefused, match="axis 1 twice"):
        check(build(True), (2, 2), attrs={"axes": [1, -1]})
    report = check(build(True), (4,), attrs={"axes": [-1]})
    assert (report.findings, report.tiling.data.elements) == ((), 1)
