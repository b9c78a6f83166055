"""Known findings: the baseline, and waivers for a file or for some attributes."""

import json
import shutil

import pytest

import optiling
import repositories
from optiling import Attr, PluginError, Tiling, impl_op_optiling
from optiling._searching.repository.places import place_of
from optiling.schedule import Waiver
from repositories import OVERRUN, commit, operator
from support import B1, PR, Count, X, prototype, registry_of

OTHER = 'launch.read("x", 0, n + 16 * (n > 0), None)'
ENTRY = {"project": "add", "op": "Add", "rule": "race"}
NEXT = "\n        "


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return repositories.enter(tmp_path, monkeypatch)


@pytest.fixture
def sweep(cli, repo):
    """The exit status, the number of new findings, and the rules of the entries that are gone."""

    def run(*words, soc=B1, option="--baseline"):
        result = cli(
            "sweep", "--from", ".", "--soc", soc, "-n", 5, "--json", option, "known.json", *words
        )
        assert "warning" not in result.stderr
        gone = [entry["rule"] for line in result.lines() for entry in line["gone"]]
        return result.exit_code, sum(line["failing"] for line in result.lines()), gone

    return run


@pytest.fixture
def record(sweep, repo):
    def run(*words, **options):
        assert sweep(*words, **options, option="--write-baseline")[0] == 0
        findings = json.loads((repo / "known.json").read_text())["findings"]
        return [(each["op"], each["rule"], each["soc"]) for each in findings]

    return run


def test_it_survives_moved_lines_and_a_moved_checkout_and_names_what_is_gone(
    cli, sweep, record, repo, monkeypatch
):
    operator(repo / "add", OVERRUN)
    assert record() == [("Add", "out-of-bounds", B1)]
    repo = repo.rename(repo.with_name("moved"))
    monkeypatch.chdir(repo)
    operator(repo / "add", f"if True:{NEXT}    {OVERRUN.replace(', ', ',')}  # known", "\n\n")
    assert sweep("--seed", 7) == sweep(soc="Ascend910B4") == (0, 0, [])
    operator(repo / "add")
    assert sweep() == (0, 0, ["out-of-bounds"])
    text = cli("sweep", "--from", ".", "--soc", B1, "-n", 1, "--baseline", "known.json").stdout
    assert "gone: out-of-bounds in add/tiler.py, describe (launch.read(" in text


@pytest.mark.parametrize(
    "kernel", [OVERRUN + NEXT + OTHER, OTHER + NEXT + OVERRUN, OVERRUN + NEXT + OVERRUN]
)
def test_it_hides_no_new_finding_of_the_same_rule_and_tensor(sweep, record, repo, kernel):
    operator(repo / "add", OVERRUN)
    record()
    operator(repo / "add", kernel)
    assert sweep("--sarif", "out.sarif", "--save-failures", "new.jsonl") == (1, 1, [])
    results = json.loads((repo / "out.sarif").read_text())["runs"][0]["results"]
    assert sorted(each["baselineState"] for each in results) == ["new", "unchanged"]
    assert len((repo / "new.jsonl").read_text().splitlines()) == 1


def test_what_was_known_of_empty_tensors_is_new_on_ordinary_ones(sweep, record, repo):
    operator(repo / "add", tiling="1 / (n % STEP)", last="STEP = 1000")
    assert record("-n", 100) == [("Add", "crash", B1)]
    assert sweep("-n", 100, "--skip-shapes", "empty") == (0, 0, [])
    operator(repo / "add", tiling="1 / (n % STEP)", last="STEP = 1")
    assert sweep() == (1, 1, [])


def test_a_partial_run_neither_calls_entries_gone_nor_loses_them(sweep, record, repo):
    operator(repo / "add", OVERRUN)
    record()
    assert sweep(soc=PR) == (1, 1, [])
    both = record(soc=PR)
    assert both == [("Add", "out-of-bounds", B1), ("Add", "out-of-bounds", PR)]
    operator(repo / "add", last="# no build for 2201")
    assert sweep() == (1, 1, [])
    operator(repo / "add")
    commit(repo)
    for words in (["--time-limit", 1e-9], ["--changed-since", "HEAD"]):
        assert (sweep(*words), record(*words)) == ((0, 0, []), both)
    assert record() == [("Add", "out-of-bounds", PR)]


def test_a_finding_that_a_short_run_misses_is_not_gone(sweep, record, repo):
    operator(repo / "add", tiling="1 / (n - 37)")
    case = {"op": "Add", "inputs": [{"shape": [37], "dtype": "float32"}]}
    (repo / "cases.jsonl").write_text(json.dumps(case))
    assert record("--cases", "cases.jsonl") == [("Add", "crash", B1)]
    assert (sweep("-n", 1), record("-n", 1)) == ((0, 0, []), [("Add", "crash", B1)])
    operator(repo / "add")
    assert sweep("-n", 1) == (0, 0, ["crash"])


def test_a_wrong_value_is_gone_only_if_values_are_compared(sweep, record, repo):
    operator(repo / "add")
    (repo / "wrong.py").write_text("def f(call, x): return [x + 1]\ndef g(call, x): return [x]")
    assert record("--definition", "wrong.py:f") == [("Add", "wrong-value", B1)]
    assert sweep() == (0, 0, [])
    assert sweep("--definition", "wrong.py:g") == (0, 0, ["wrong-value"])


def test_it_holds_a_failed_build_a_gap_and_a_removed_operator(sweep, record, repo):
    operator(repo / "add", last="# no build for 2201")
    assert (record(), sweep()) == ([("Add", "error", B1)], (0, 0, []))
    operator(repo / "add", 'launch.unchecked("the rest")')
    assert (sweep(), sweep("--strict")) == ((0, 0, ["error"]), (1, 1, ["error"]))
    assert (record("--strict"), sweep("--strict")) == ([("Add", "unchecked", B1)], (0, 0, []))
    shutil.rmtree(repo / "add")
    operator(repo / "sub")
    assert (sweep("Sub"), sweep(), record()) == ((0, 0, []), (0, 0, ["unchecked"]), [])


def stages(repo):
    operators = json.loads((repo / "known.json").read_text())["operators"]
    return [(each["op"], each["family"], each["stage"]) for each in operators]


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ({"tiling": 'if n: raise __import__("optiling").TilingRefused("no")'}, []),
        ({"last": "# only 950"}, []),
        ({"last": "tiler = impl_op_optiling(prototype).tiling(tile).cases(generate)"}, ["tiled"]),
        ({"last": "# defines nothing"}, []),
    ],
    ids=["refuses", "other_chip", "no_kernel", "no_operator"],
)
def test_an_operator_that_is_no_longer_checked_fails(sweep, record, repo, change, left):
    operator(repo / "add")
    operator(repo / "sub")
    record("Add")
    assert stages(repo) == [("Add", "ascend910b", "kernel_ran")]
    operator(repo / "add", **change)
    assert sweep("Sub") == (0, 0, [])
    assert sweep("--sarif", "out.sarif", "--write-baseline", "next.json") == (1, 1, [])
    (result,) = json.loads((repo / "out.sarif").read_text())["runs"][0]["results"]
    assert result["ruleId"] == "no-longer-checked"
    (repo / "next.json").replace(repo / "known.json")
    assert [stage for op, _, stage in stages(repo) if op == "Add"] == left
    assert "no-longer" not in (repo / "known.json").read_text()


def test_each_chip_has_its_stage_and_a_partial_run_keeps_the_others(sweep, record, repo):
    operator(repo / "add")
    record("--soc", PR)
    both = [("Add", "ascend910b", "kernel_ran"), ("Add", "ascend950", "kernel_ran")]
    refusal = 'raise __import__("optiling").TilingRefused("no")'
    operator(repo / "add", tiling=f"if context.platform.npu_arch == 3510: {refusal}")
    assert (sweep(), sweep("--soc", PR)) == ((0, 0, []), (1, 1, []))
    commit(repo)
    for words in ([], ["--soc", PR, "--time-limit", 1e-9], ["--soc", PR, "--changed-since", "@"]):
        assert (sweep(*words), record(*words), stages(repo)) == ((0, 0, []), [], both)
    (repo / "add").rename(repo / "sub")
    operator(repo / "sub")
    assert (sweep(), record(), stages(repo)) == ((0, 0, []), [], [("Sub", *both[0][1:])])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2, "entries": []}', "of version 2; accepted: 1"),
        ("<<<<<<< HEAD", "is no baseline: Expecting value: line 1"),
        ("[" * 10**5, "is no baseline"),
        ('{"version": 1}', "findings is None"),
        ('{"version": 1, "findings": [{"op": "Add"}]}', "finding number 1: 'project' is missing"),
        (json.dumps({"version": 1, "findings": [ENTRY | {"severity": "Fatal"}]}), "error, warning"),
        ('{"version": 1, "findings": [], "operators": [{}]}', "operator number 1: 'project' is"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_named_and_never_overwritten(cli, tmp_path, text, cause):
    (file := tmp_path / "known.json").write_text(text)
    result = cli("sweep", "Sigmoid", "--write-baseline", file)
    assert (result.exit_code, cause in result.stderr, file.read_text()) == (2, True, text)


CPP = """
template <typename T>
__aicore__ inline void Kernel<T>::CopyIn(int64_t offset,
                                         int64_t count)
{
    Wait();
#if X
    for (int i = 0; i < Count(); ++i) {
        DataCopy(a, b, n);  // first
    }
#endif
    DataCopy( a,b, n );
}
class Other {
 public:
  void CopyOut() {
    DataCopy(a, b, n);
  }
};
"""


def test_equal_lines_are_told_apart_by_their_function_and_order(tmp_path):
    (file := tmp_path / "kernel.h").write_bytes(CPP.replace("\n", "\r\n").encode() + b"\xb5")
    code = "DataCopy(a,b,n);"
    assert [place_of(str(file), line) for line in (9, 12, 17)] == [
        ("CopyIn", code, 0),
        ("CopyIn", code, 1),
        ("CopyOut", code, 0),
    ]


def waived(attrs=None, **condition):
    def describe(launch):
        for _ in launch.cores():
            launch.write("y", 0, 8, None, launch.read("x", 0, 16, None))

    declared = [Attr("mode", str, "static"), Attr("axes", list[int], [0]), Attr("eps", float, 0.1)]
    waiver = Waiver("out-of-bounds", "known", file=condition.pop("file", None), attrs=condition)
    tiler = impl_op_optiling(prototype(attrs=declared)).tiling(lambda _: Tiling(Count(8), 0, 1))
    registry = registry_of(tiler.layout(Count).kernel(describe, waivers=[waiver]))
    return optiling.check("Op", [X], attrs=attrs, soc=B1, registry=registry).passes()


def test_a_waiver_may_name_a_file():
    files = "test_baseline.py", "tests/test_baseline.py", __file__, __file__.rpartition("/")[0]
    assert all(waived(file=file) for file in files)
    assert not any(waived(file=file) for file in ("baseline.py", "other/test_baseline.py", "/else"))


def test_a_waiver_may_hold_for_some_attributes():
    dynamic = {"mode": "dynamic"}
    assert (waived(mode="static"), waived(dynamic, mode="static")) == (True, False)
    assert (waived(mode={"not": "dynamic"}), waived(dynamic, mode={"not": "dynamic"})) == (
        True,
        False,
    )
    assert (waived(mode=["a", "static"], eps=0.1), waived(mode="static", eps=1)) == (True, False)
    assert [waived(axes=axes) for axes in ([0], [0, 1], [[1], [0]])] == [True, False, True]
    assert not waived(misspelt={"not": 1})
    for wrong, cause in (({"mode": {"min": 1}}, "only `not`"), ({"eps": "big"}, "fits no call")):
        with pytest.raises(PluginError, match=cause):
            waived(**wrong)
