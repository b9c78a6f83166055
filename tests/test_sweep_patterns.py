"""The legal calls that a project states under `[[calls]]`, and those that it ships."""

import itertools
import sys

import attrs
import pytest

import optiling
from optiling import Attr, DType, Operand, Tensor, Tiling, TilingRefused, impl_op_optiling
from optiling._searching.calls.conventions import names_an_illegal_call
from optiling.kernel import Kernel
from optiling.sampling import CallSource, Example, Shipped, ShippedCall
from optiling.schedule import Family, Region, Schedule, Site, regions_of
from support import B1, Count, prototype, registry_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class Project(CallSource):
    def __init__(self, settings="", shipped=(), rows=None, guards_empty=False, generator=None):
        self._tables, self._shipped = tomllib.loads(settings).get("calls", []), shipped
        self._rows, self._guards_empty, self._generator = rows, guards_empty, generator

    def generator(self):
        return self._generator

    def patterns(self):
        return [(table, "optiling.toml") for table in self._tables]

    def shipped(self, platform):
        return Shipped([ShippedCall(each, "a test") for each in self._shipped])

    def dtype_rows(self, platform):
        return self._rows

    def guards_empty(self):
        return self._guards_empty

    def texts(self, platform):
        return ["a word from a message", "twice"]


def whole(call, fails=False, unwritten=()):
    """A launch that reads every input and writes every output."""
    regions = regions_of(call)
    used = [each for each in regions if each.nbytes and each.name not in unwritten]
    families = [Family(each, each.role == "output", 0, each.nbytes) for each in used]
    findings = [optiling.Finding("deadlock", "it waits", site=Site("op.h", 7))] if fails else []
    return Schedule(regions, families, findings=findings, traced=True)


def sweep(project, accepts=lambda call: True, trace=whole, options=None, **declared):
    """The report, and the calls that the kernel ran."""
    calls = []

    def tile(context):
        if not accepts(context):
            raise TilingRefused("no")
        shape = context.input(0).shape
        count = sum(extent * 3**axis for axis, extent in enumerate(shape))
        return Tiling(Count(count), 0, 1, workspaces=[len(repr(dict(context.attrs)))])

    declared = {"infer_shapes": lambda call: [call.input(0).shape]} | declared
    tiler = impl_op_optiling(prototype(**declared)).tiling(tile).calls_from(project)
    kernel = Kernel("Op", trace=lambda run: calls.append(run.call) or trace(run.call))
    options = {"socs": B1, "cases": 20} | (options or {})
    return optiling.sweep("Op", registry=registry_of(tiler, kernel), **options), calls


def floats(*shapes):
    return [Tensor(each, "float32") for each in shapes]


BAGS = {
    "inputs": ["table", "index", "starts", Operand("weights", optional=True)],
    "dtypes": [("float32", "int32", "int64", "float32", "float32")],
    "attrs": [Attr("mode", str, "sum")],
}
BAG_CALLS = """
[[calls]]
extents = { rows = [1, 1000], heads = 8, picks = [0, 500] }
inputs.table = { shape = ["rows", "heads", "2 * width"] }
inputs.index = { shape = ["picks"], range = [0, "rows - 1"], distinct = true }
inputs.starts = { shape = ["batch + 1"], offsets_to = "picks" }
inputs.weights = { shape = ["picks"], optional = true }
attrs.mode = { choices = ["sum", "mean"] }
"""


def test_every_call_keeps_to_the_settings_and_all_their_choices_are_tried():
    report, calls = sweep(Project(BAG_CALLS), **BAGS)
    assert (report.calls_from, report.strictly_ok) == ("settings", True)
    for call in calls:
        (rows, heads, width), index, starts = call.input(0).shape, call.input(1), call.input(2)
        assert (1 <= rows <= 1000, heads, width % 2) == (True, 8, 0)
        picks, offsets = index.const_value or (), starts.const_value
        assert len(set(picks)) == index.elements
        assert all(0 <= each < rows for each in picks)
        assert (offsets[0], offsets[-1]) == (0, index.elements)
        assert all(a <= b for a, b in itertools.pairwise(offsets))
    assert len({call.input(0).shape for call in calls}) > 10
    modes = {(call.attr("mode"), call.optional_input(3) is None) for call in calls}
    assert modes == set(itertools.product(("sum", "mean"), (False, True)))


ROW_CALLS = """
[[calls]]
inputs.table = { shape = ["rows", "width"] }
inputs.index = { shape = ["picks"], range = [0, "rows - 1"] }
inputs.step = { shape = [1], range = [-7, 100] }
"""
ROWS = {"inputs": ["table", "index", "step"], "dtypes": [("float32", "int32", "int32", "float32")]}


def test_a_scalar_takes_its_bounds_and_0_and_1():
    _, calls = sweep(Project(ROW_CALLS), **ROWS)
    assert {call.input(2).const_value[0] for call in calls} >= {-7, 0, 1, 100}


def test_an_index_into_a_huge_table_gives_an_offset_that_is_negative_in_32_bits():
    _, calls = sweep(Project(ROW_CALLS), options={"cases": 0}, **ROWS)
    offsets = [row * c.input(0).shape[1] for c in calls for row in c.input(1).const_value or ()]
    assert any(2**31 <= offset < 2**32 for offset in offsets)


def test_each_stated_bound_of_an_extent_is_tried():
    project = Project(ROW_CALLS + "extents = { picks = [0, 5000], width = [3, 777] }")
    _, calls = sweep(project, options={"cases": 0}, **ROWS)
    assert {call.input(1).elements for call in calls} >= {0, 5000}
    assert {call.input(0).shape[1] for call in calls} >= {3, 777}


def test_a_table_may_go_unread_only_if_there_are_no_indices():
    def trace(call, unread):
        return attrs.evolve(whole(call, unwritten=["table"] * unread), indexed=True)

    project = Project(ROW_CALLS + "extents = { picks = [0, 1] }")
    rightly, _ = sweep(project, trace=lambda c: trace(c, not c.input(1).elements), **ROWS)
    wrongly, _ = sweep(project, trace=lambda c: trace(c, True), **ROWS)
    assert (rightly.shapes["empty"] > 0, rightly.strictly_ok) == (True, True)
    assert [each.rule for each in wrongly.warnings] == ["input-unread"]


@pytest.mark.parametrize("settings", ["", '[[calls]]\ninputs.x = { shape = ["n"] }'])
@pytest.mark.parametrize(
    "odd", [lambda: Tiling(Count(0), 1, 1), lambda: Tiling(Count(1), 0, 1), lambda: 1 / 0]
)
def test_a_dtype_that_the_tiler_treats_apart_is_worth_its_build(settings, odd):
    def tile(context):
        return odd() if context.input(0).dtype == "int16" else Tiling(Count(0), 0, 1)

    declared = prototype(dtypes=["float16", "int32", "int16", "uint16"])
    tiler = impl_op_optiling(declared).tiling(tile).calls_from(Project(settings))
    kernel = Kernel("Op", trace=lambda run: whole(run.call, run.call.input(0).dtype == "int16"))
    report = optiling.sweep("Op", registry=registry_of(tiler, kernel), socs=B1, cases=0)
    assert [each.example.inputs[0].dtype for each in report.failures] == ["int16"]
    assert report.dtypes_met < report.dtypes_declared


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_fault_below_an_integer_attribute_warns_unless_the_tiler_refuses_the_size(is_refused):
    def is_short(call):
        return 0 < call.input(0).shape[0] < 20

    report, _ = sweep(
        Project(shipped=[Example(floats((100, 300)))]),
        lambda call: not (is_refused and is_short(call)),
        lambda call: whole(call, is_short(call)),
        attrs=[Attr("block", int, 64)],
    )
    assert report.failures == ()
    remarks = [each.remark for each in report.warnings]
    assert ["below an integer attribute" in each for each in remarks] == [True] * (not is_refused)


@pytest.mark.parametrize(
    ("name", "faulty", "verdict"), [("axis", 0, ("fault", 0)), ("depth", 2, ("ok", 1))]
)
def test_a_guessed_constant_input_is_varied(name, faulty, verdict):
    def tile(context):
        return Tiling(Count(context.input(1).const_value[0] + 1), 0, 1)

    def trace(run):
        x, constant = run.call.inputs
        return whole(run.call, constant.const_value[0] == faulty and x.rank == 2 and x.elements % 8)

    declared = prototype(
        inputs=["x", Operand(name, value_dependent=True)],
        dtypes=[("float32", "int32", "float32")],
        infer_shapes=lambda call: [call.input(0).shape],
    )
    registry = registry_of(impl_op_optiling(declared).tiling(tile), Kernel("Op", trace=trace))
    report = optiling.sweep("Op", registry=registry, socs=B1, cases=0)
    assert (report.status, len(report.warnings)) == verdict


def test_a_printed_pattern_reads_back_as_itself():
    (printed,) = sweep(Project(BAG_CALLS), **BAGS)[0].patterns
    assert tomllib.loads(printed)["calls"] == [tomllib.loads(BAG_CALLS)["calls"][0] | {"op": "Op"}]
    shipped, _ = sweep(
        Project(shipped=[Example(floats((24, 40)))]), lambda c: c.input(0).shape[1] % 8 == 0
    )
    again, calls = sweep(Project(shipped.patterns[0]))
    assert (again.calls_from, again.patterns) == ("settings", shipped.patterns)
    assert {call.input(0).shape[1] % 8 for call in calls} == {0}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('inputs.z = { shape = ["n"] }', "unknown input 'z'"),
        ('inputs.x = { shap = ["n"] }', "inputs.x: unknown key 'shap'"),
        ("inputs.x = { shape = [\"__import__('os')\"] }", "cannot read"),
        ('inputs.x = { shape = ["n"] }\nextents = { m = 3 }', "nothing uses m"),
        ('inputs.x = { shape = ["n"] }\nextents = { n = [9, 3] }', r"\[lowest, highest\]"),
        ('inputs.x = { shape = ["n"] }\nextents = { n = "n + 1" }', "depends on itself"),
        ('inputs.x = { shape = ["n"], dtype = "int8" }', "no such dtypes"),
        ('inputs.x = { shape = ["n"], optional = true }', "the operator requires it"),
        ('inputs.x = { shape = ["n"], distinct = true }', "distinct needs a range"),
        ("", "the operator requires x"),
    ],
)
def test_wrong_settings_are_refused_with_their_place(lines, message):
    with pytest.raises(TilingRefused, match=f"optiling.toml: .*{message}"):
        sweep(Project(f"[[calls]]\n{lines}"))


def test_the_sources_of_calls_have_an_order():
    settings = '[[calls]]\ninputs.x = { shape = ["n", 2, 2] }'
    shipped, examples = [Example(floats((9, 8, 7, 6)))], [Example(floats((50,)))]

    def generate(sampler):
        return Example(floats((sampler.extent(1, 99), 3)))

    for project, given, source, ranks in [
        (Project(settings, shipped), examples, "examples", {1}),
        (Project(settings, shipped), None, "settings", {3}),
        (Project("", shipped, generator=generate), None, "generator", {2}),
        (Project("", shipped), None, "shipped", {4}),
        (Project(), None, "guess", {0, 1, 2, 3, 4, 5}),
    ]:
        report, calls = sweep(project, options={"examples": given})
        assert (report.calls_from, {call.input(0).rank for call in calls}) == (source, ranks)


def test_a_shipped_call_is_run_as_it_is_and_varied_only_in_legal_ways():
    def is_legal(call):
        (rows, width, corners), (groups,) = call.input(0).shape, call.input(1).shape
        return corners == 4 and groups == optiling.ceil_div(width, 64) and rows >= 0

    shipped = [Example(floats((30, 640, 4), (10,))), Example(floats((50, 200, 4), (4,)))]
    report, calls = sweep(Project(shipped=shipped), is_legal, inputs=["x", "scales"])
    shapes = {call.input(0).shape for call in calls}
    assert (report.status, report.refused) == ("ok", 0)
    assert {(30, 640, 4), (50, 200, 4), (51, 200, 4)} <= shapes
    assert len({width for _, width, _ in shapes}) > 5


@pytest.mark.parametrize("source", ["shipped", "examples"])
def test_given_indices_follow_the_extent_that_they_point_into(source):
    given = [Example([*floats((900,)), Tensor((1,), "int32", [700])])]
    _, calls = sweep(
        Project(shipped=given),
        options={"examples": given if source == "examples" else None},
        inputs=["x", "row"],
        dtypes=[("float32", "int32", "float32")],
    )
    assert len({call.input(0).shape for call in calls}) > 5
    assert all(call.input(1).const_value[0] < call.input(0).elements for call in calls)


def test_a_fault_far_beyond_the_shipped_calls_says_so():
    def failure(width):
        trace = lambda call: whole(call, fails=call.input(0).shape[1] > width)  # noqa: E731
        (found,) = sweep(Project(shipped=[Example(floats((30, 100)))]), trace=trace)[0].failures
        return found

    assert "axis 1 of x is 2049 here, far beyond every shipped call (100" in str(failure(2048))
    assert failure(300).remark is None


@pytest.mark.parametrize("careless", ["test", "inference"])
def test_an_output_takes_the_shape_that_the_kernel_writes(careless):
    def trace(call):
        x, y = regions = regions_of(call)
        families = [Family(each, each is y, 0, x.nbytes) for each in regions if x.nbytes]
        return Schedule(regions, families, traced=True)

    shipped = Example(floats((30, 100)), None, floats((7,) if careless == "test" else (30, 100)))

    def infer(call):
        """As for C++, given outputs are not held to it."""
        shape = (7,) if careless == "inference" else call.input(0).shape
        return None if call.given_outputs else [shape]

    report, calls = sweep(Project(shipped=[shipped]), trace=trace, infer_shapes=infer)
    assert (report.status, report.calls_from) == ("ok", "shipped"), str(report)
    assert len({call.input(0).shape for call in calls}) > 5


@pytest.mark.parametrize(
    ("is_inferred", "share", "status"),
    [(False, 8, "unchecked"), (True, 8, "fault"), (False, 1.5, "fault"), (False, 0.5, "fault")],
)
def test_only_an_output_that_is_far_too_small_is_blamed_on_its_test(is_inferred, share, status):
    def trace(call):
        x, y = regions = regions_of(call)
        used = [Family(x, False, 0, x.nbytes), Family(y, True, 0, int(share * x.nbytes))]
        return Schedule(regions, used if x.nbytes else [], traced=True)

    project = Project(shipped=[Example(floats((30, 100)), None, floats((30, 100)))])
    declared = {} if is_inferred else {"infer_shapes": lambda call: None}
    report, _ = sweep(project, trace=trace, **declared)
    assert report.status == status, str(report)
    assert any("the bounds of y" in each.reason for each in report.gaps) == report.ok


@pytest.mark.parametrize(("is_sound", "status"), [(True, "ok"), (False, "fault")])
def test_an_optional_input_gets_the_axis_that_the_tiler_reads(is_sound, status):
    def picks(call):
        probs = call.optional_input(1)
        return (*probs.shape, 0, 0)[1] if probs else 1

    def trace(run):
        has_probs = run.call.optional_input(1) is not None
        return whole(run.call, fails=has_probs and not (is_sound and picks(run.call)))

    same = {"infer_shapes": lambda call: [call.input(0).shape]}
    declared = prototype(inputs=["x", Operand("lr", optional=True)], **same)
    tiler = impl_op_optiling(declared).tiling(lambda call: Tiling(Count(picks(call)), 0, 1))
    registry = registry_of(tiler, Kernel("Op", trace=trace))
    report = optiling.sweep("Op", registry=registry, socs=B1, cases=5)
    assert report.status == status, str(report)


def test_only_the_dtypes_that_the_chip_has_binaries_for_are_tried():
    project = Project(rows=[(DType.FLOAT16, None)])
    _, calls = sweep(project, dtypes=["float32", "float16", "int8"])
    assert {call.input(0).dtype for call in calls} == {DType.FLOAT16}


@pytest.mark.parametrize(("guarded", "status"), [(False, "fault"), (True, "ok")])
def test_a_fault_on_empty_shapes_only_warns_behind_a_layer_that_tests_for_them(guarded, status):
    project = Project(guards_empty=guarded)
    report, _ = sweep(project, trace=lambda call: whole(call, not call.input(0).elements))
    (found,) = (*report.failures, *report.warnings)
    assert (report.status, found.shapes, report.strictly_ok) == (status, "empty", False)


@pytest.mark.parametrize(("prepared", "status"), [(False, "fault"), (True, "ok")])
def test_an_unwritten_part_only_warns_behind_a_layer_that_may_zero_it(prepared, status):
    def trace(call):
        _, y = regions = regions_of(call)
        return Schedule(regions, [Family(y, True, 0, 4)] if y.nbytes else [], traced=True)

    project = Project('[[calls]]\ninputs.x = { shape = ["n"] }')
    project.prepares_outputs = lambda: prepared
    report, _ = sweep(project, trace=trace)
    assert (report.status, "initialised" in str(report)) == (status, prepared)


def test_a_kernel_that_rejects_invented_offsets_gets_some_that_it_takes():
    def trace(call):
        ends, rows = call.input(1).const_value, call.input(0).shape[0]
        rejects = not ends or ends[-1] != rows
        findings = [optiling.Finding("kernel-crash", "it calls Trap")] if rejects else []
        lines = {Site("op.h", 1), Site("op.h", 2)}
        return attrs.evolve(
            whole(call),
            findings=findings,
            indexed=True,
            finished=not rejects,
            lines=lines,
            reached={Site("op.h", 1)} if rejects else lines,
        )

    project = Project(shipped=[Example([*floats((30, 100)), Tensor((6,), "int32")])])
    declared = {"inputs": ["x", "ends"], "dtypes": [("float32", "int32", "float32")]}
    report, _ = sweep(project, trace=trace, **declared)
    assert (report.failures, report.coverage.unreached) == ((), ())
    assert "may follow from invented integers" in report.warnings[0].remark


@pytest.mark.parametrize(("steered", "status"), [(False, "fault"), (True, "ok")])
def test_new_lines_do_not_vouch_for_a_number_where_invented_integers_steer(steered, status):
    def trace(call):
        odd, lines = call.attr("blank") < 0, {Site("op.h", 1), Site("op.h", 2)}
        reached = lines if odd else {Site("op.h", 1)}
        return attrs.evolve(whole(call, odd), indexed=steered, lines=lines, reached=reached)

    project = Project(shipped=[Example([*floats((30, 100)), Tensor((30,), "int32")])])
    declared = {"inputs": ["x", "lengths"], "dtypes": [("float32", "int32", "float32")]}
    report, _ = sweep(project, trace=trace, attrs=[Attr("blank", int, 0)], **declared)
    assert (report.status, "--attr blank=-1" in str(report)) == (status, True)


@pytest.mark.parametrize(
    ("dtypes", "status"),
    [
        (["float32"] * 4, "fault"),
        (["float32", "float32", "float16"], "fault"),
        (["float32", "float32", "float32", "float16"], "unchecked"),
    ],
)
def test_a_guess_at_many_different_inputs_proves_no_fault(dtypes, status):
    declared = {"inputs": list("abcd")[: len(dtypes)], "dtypes": [(*dtypes, "float32")]}
    report, _ = sweep(Project(), trace=lambda call: whole(call, fails=True), **declared)
    assert report.status == status
    assert "deadlock" in [each.rule for each in (*report.failures, *report.warnings)]


def test_a_guessed_input_follows_its_name_though_every_call_warns():
    warning = optiling.Finding("deadlock", "it may wait", lowered_to="warning")

    def trace(call):
        return attrs.evolve(whole(call), findings=[warning])

    report, _ = sweep(Project(), trace=trace, inputs=["x", "lr"], options={"cases": 0})
    assert report.guessed_call == "float32:96x256 float32:1"


def test_the_fault_of_a_variant_is_not_called_one_of_the_plain_call():
    project, flag = Project(shipped=[Example(floats((30, 100)))]), Attr("fast", bool, False)
    report, _ = sweep(project, trace=lambda call: whole(call, call.attr("fast")), attrs=[flag])
    assert [(each.rule, each.plain_command) for each in report.failures] == [("deadlock", None)]


def test_a_sweep_whose_cases_are_nearly_all_refused_is_unchecked():
    project = Project('[[calls]]\ninputs.x = { shape = ["rows", "width"] }')
    report, _ = sweep(project, lambda call: call.input(0).shape == (96, 256))
    assert report.status == "unchecked"
    assert f"{report.refused} of them refused" in str(report).splitlines()[-1]


def test_a_sweep_that_wrote_nothing_is_unchecked():
    def trace(call):
        x, y = regions_of(call)
        return Schedule([x, y._replace(partial=True)], traced=True)

    report, _ = sweep(Project(), trace=trace)
    assert report.status == "unchecked"
    assert "no case wrote to an output" in str(report)


@pytest.mark.parametrize(
    ("leaves_out", "invented", "status"),
    [
        (lambda call: not call.attr("dynamic"), None, "ok"),
        (lambda call: call.input(0).elements > 30_000, None, "fault"),
        (lambda call: call.input(0).elements > 30_000, "integers", "ok"),
    ],
)
def test_an_output_may_go_unused_in_a_mode_but_not_at_a_size(leaves_out, invented, status):
    def trace(call):
        schedule = whole(call, unwritten=["scale"] if leaves_out(call) else [])
        return attrs.evolve(schedule, invented=invented)

    report, _ = sweep(
        Project(),
        trace=trace,
        outputs=["y", "scale"],
        attrs=[Attr("dynamic", bool, False)],
        infer_shapes=lambda call: [call.input(0).shape] * 2,
    )
    (found,) = (*report.failures, *report.warnings)
    assert (report.status, found.rule) == (status, "output-unwritten")


def test_a_name_that_only_a_range_uses_gets_a_warning():
    with pytest.warns(optiling.OptilingWarning, match="rwos is in no shape"):
        sweep(Project(BAG_CALLS.replace("rows - 1", "rwos - 1")), options={"cases": 0}, **BAGS)


def test_a_generator_that_gives_no_legal_call_is_refused_with_the_cause():
    project = Project(generator=lambda sampler: Example([Tensor((3,), "int8")]))
    with pytest.raises(TilingRefused, match=r"the generator gives no legal call: .*int8"):
        sweep(project)


@pytest.mark.parametrize("others", ["", BAG_CALLS])
def test_settings_that_allow_no_call_are_refused_with_the_cause(others):
    settings = BAG_CALLS.replace('[0, "rows - 1"]', '["rows", 0]').replace("[0, 500]", "[1, 9]")
    with pytest.raises(TilingRefused, match="gives no legal call: there are too few values"):
        sweep(Project(others + settings), **BAGS)


@pytest.mark.parametrize("calls", [[], [ShippedCall(Example(floats((6, 8))), "a test")]])
def test_a_test_that_does_not_build_is_a_gap_if_the_sweep_has_to_guess(calls):
    project = Project()
    project.shipped = lambda platform: Shipped(calls, ["test.cpp does not build"])
    report, _ = sweep(project)
    assert (report.status, "test.cpp" in str(report)) == ("ok" if calls else "unchecked", True)


@pytest.mark.parametrize(
    ("attr", "accepted", "faulty", "fails"),
    [
        (Attr("mode", str, "once"), lambda mode: mode in ("once", "twice"), "twice", True),
        (Attr("mode", str, "once"), lambda mode: True, "a word from a message", False),
        (Attr("shift", int, 9), lambda shift: shift >= 0, 0, True),
        (Attr("shift", int, 9), lambda shift: True, 0, False),
    ],
)
def test_a_value_is_legal_if_the_tiler_tells_it_from_a_wrong_one(attr, accepted, faulty, fails):
    def tile(context):
        if not accepted(value := context.attr(0)):
            raise TilingRefused("no")
        return Tiling(Count(context.input(0).elements), 0, 1 + (value != attr.default))

    declared = prototype(attrs=[attr], infer_shapes=lambda call: [call.input(0).shape])
    tiler = impl_op_optiling(declared).tiling(tile)
    tiler = tiler.calls_from(Project(shipped=[Example(floats((6, 8)))]))
    kernel = Kernel("Op", trace=lambda run: whole(run.call, run.call.attr(0) == faulty))
    report = optiling.sweep("Op", registry=registry_of(tiler, kernel), socs=B1, cases=5)
    assert (bool(report.failures), bool(report.notes)) == (fails, not fails)


def test_an_optional_input_that_is_overrun_in_the_only_shape_that_is_tiled_is_a_fault():
    def accepts(call):
        return not (bias := call.optional_input(1)) or bias.shape == call.input(0).shape

    def trace(call):
        schedule = whole(call)
        past = [Family(r, False, r.nbytes + 512, 4) for r in schedule.regions if r.name == "bias"]
        return attrs.evolve(schedule, families=[*schedule.families, *past])

    report, _ = sweep(Project(), accepts, trace, inputs=["x", Operand("bias", optional=True)])
    assert [each.rule for each in report.failures] == ["out-of-bounds"]


def reading(sizes):
    """A launch that reads so many elements of the second input, whatever it has."""

    def trace(call):
        schedule = whole(call)
        read = Family(schedule.regions[1], False, 0, 4 * sizes(call), site=Site("op.h", 9))
        return attrs.evolve(schedule, families=[*schedule.families, read])

    return trace


def overruns(shapes, sizes):
    """The remark on an overrun that only warns, or else the sweep's status."""
    project = Project(shipped=[Example(floats(*shapes))])
    report, _ = sweep(project, trace=reading(sizes), inputs=["x", "table"])
    remarks = [each.remark for each in report.warnings if each.rule == "out-of-bounds"]
    return remarks[0] if remarks else report.status


def test_an_operand_of_one_shape_may_have_to_follow_the_others():
    def past_100_rows(call):
        return 1000 if call.input(0).shape[0] > 100 else 1

    assert "shape of table was kept" in overruns([(6, 24), (1,)], past_100_rows)
    assert overruns([(6, 24), (24,)], past_100_rows) == "fault"


def test_a_shipped_call_that_launches_nothing_is_left_out():
    def tile(context):
        x = context.input(0)
        return Tiling(Count(x.elements), 0, int(x.shape != (7, 7)))

    project = Project(shipped=[Example(floats((7, 7)))])
    tiler = impl_op_optiling(prototype()).tiling(tile).calls_from(project)
    registry = registry_of(tiler, Kernel("Op", trace=lambda run: whole(run.call)))
    report = optiling.sweep("Op", registry=registry, socs=B1, cases=0)
    assert (report.calls_from, report.failures) == ("guess", ())
    assert "a block dim of 0" in report.notes[0].reason


LISTS = {
    "inputs": [Operand("x", dynamic=True)],
    "infer_shapes": lambda call: [call.inputs[0][0].shape],
}


def sweep_lists(project, trace):
    tiler = impl_op_optiling(prototype(**LISTS)).tiling(lambda context: Tiling(Count(1), 0, 1))
    tiler = tiler.calls_from(project)
    kernel = Kernel("Op", trace=lambda run: trace(run.call))
    return optiling.sweep("Op", registry=registry_of(tiler, kernel), socs=B1, cases=0)


@pytest.mark.parametrize("shipped", [1, 2, 3])
def test_a_shipped_list_is_lengthened_to_four_tensors(shipped):
    def trace(call):
        lines = [Site("op.h", line) for line in range(1, 5)]
        length = len(call.inputs[0])
        return attrs.evolve(whole(call, fails=length == 4), lines=lines, reached=lines[:length])

    report = sweep_lists(Project(shipped=[Example([floats(*[(6, 8)] * shipped)])]), trace)
    assert [each.rule for each in report.failures] == ["deadlock"]


def test_a_stated_list_is_tried_at_its_longest():
    calls = '[[calls]]\nextents.n = [1, 40]\ninputs.x = { shape = ["width"], count = "n" }'
    report = sweep_lists(Project(calls), lambda call: whole(call, len(call.inputs[0]) == 40))
    assert [each.rule for each in report.failures] == ["deadlock"]


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (["Op.invalid_rank_2"], "ok"),
        (["Op.rank_2"], "fault"),
        (["Op.rank_2_does_not_fail"], "fault"),
        (["Op.rank_2", "Op.invalid_compile_info"], "fault"),
    ],
)
def test_a_shipped_call_whose_tests_call_it_illegal_is_left_out(names, status):
    calls = [((8,), "Op.plain"), *(((6, 8), name) for name in names)]
    project = Project()
    project.shipped = lambda platform: Shipped(
        [ShippedCall(Example(floats(shape)), f"fail.cpp: {test}") for shape, test in calls]
    )
    report, _ = sweep(project, trace=lambda call: whole(call, fails=call.input(0).rank == 2))
    assert report.status == status


def test_a_word_of_the_operators_name_makes_no_test_illegal():
    assert not names_an_illegal_call("SquaredErrorTiling.float16", "SquaredError")
    assert names_an_illegal_call("SquaredErrorTiling.wrong_rank", "SquaredError")


@pytest.mark.parametrize(("length", "attrs"), [(1, {"N": 3}), (3, {})])
def test_a_shipped_list_and_the_attribute_that_counts_it_are_made_to_agree(length, attrs):
    lengths = []

    def trace(run):
        lengths.append((run.call.attrs["N"], len(run.call.inputs[0])))
        return whole(run.call)

    declared = prototype(
        inputs=[Operand("x", dynamic=True)],
        attrs=[Attr("N", int, 1)],
        infer_shapes=lambda call: [call.inputs[0][0].shape],
    )
    tiler = impl_op_optiling(declared).tiling(lambda context: Tiling(Count(1), 0, 1))
    project = Project(shipped=[Example([floats((6, 8)) * length], attrs)])
    registry = registry_of(tiler.calls_from(project), Kernel("Op", trace=trace))
    optiling.sweep("Op", registry=registry, socs=B1, cases=5)
    assert lengths[0] == (3, 3)
    assert not {(3, 1), (1, 3)} & {*lengths[:2]}


@pytest.mark.parametrize(("format", "fixed"), [("ND", 0), ("NC1HWC0", 1), ("FRACTAL_NZ", 2)])
def test_the_block_of_a_format_is_not_varied(format, fixed):
    shipped = Example([Tensor((5, 6, 7, 16, 8), "float32", format=format)])
    _, calls = sweep(Project(shipped=[shipped]), inputs=[Operand("x", formats=[format])])
    axes = zip(*(call.input(0).shape for call in calls), strict=True)
    assert [len(set(sizes)) > 1 for sizes in axes] == [True] * (5 - fixed) + [False] * fixed


@pytest.mark.parametrize(
    ("is_inferred", "is_faulty", "status"),
    [
        (False, lambda shape: shape == (60, 81), "unchecked"),
        (True, lambda shape: shape == (60, 81), "fault"),
        (False, lambda shape: shape[1] % 2 and shape[1] > 1, "fault"),
    ],
)
def test_one_shipped_call_that_does_not_fit_may_be_careless(is_inferred, is_faulty, status):
    def trace(call):
        schedule = whole(call)
        lost = 4 if is_faulty(call.input(0).shape) else 0
        families = [each._replace(length=each.length - lost) for each in schedule.families]
        return Schedule(schedule.regions, families, traced=True)

    calls = [Example(floats(shape), {}, floats(shape)) for shape in [(6, 8), (7, 10), (60, 81)]]
    declared = {} if is_inferred else {"infer_shapes": lambda call: [None]}
    report, _ = sweep(Project(shipped=calls), trace=trace, **declared)
    assert report.status == status, str(report)


def test_no_careless_test_excuses_an_overrun_of_the_workspace():
    def trace(call):
        schedule, room = whole(call), Region("workspace", "workspace", 2)
        if call.input(0).shape != (60, 81):
            return schedule
        families = [*schedule.families, Family(room, True, 0, 64)]
        return Schedule([*schedule.regions, room], families, traced=True)

    calls = [Example(floats(shape), {}, floats(shape)) for shape in [(6, 8), (7, 10), (60, 81)]]
    report, _ = sweep(Project(shipped=calls), trace=trace, infer_shapes=lambda call: [None])
    assert "out-of-bounds" in [each.rule for each in report.failures], str(report)
