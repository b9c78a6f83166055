import gzip
import json
import struct

import pytest

import optiling
from support import B1, PR

CASE = {"op": "Sigmoid", "soc": B1, "inputs": [{"shape": [4097], "dtype": "float32"}]}
RESULT = {"tiling_key": 0, "block_dim": 2, "workspaces": [2**24]}
RESULT["data"] = struct.pack("<4q", 1, 2176, 1921, 16360).hex()
LINE = json.dumps(CASE)


@pytest.fixture
def run(cli, tmp_path):
    def run_on(command, content, *options, name="案例.jsonl"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if command == "verify":
            return cli(command, path, *options)
        return cli(command, "--cases", path, *options)

    return run_on


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{LINE}\r\n\r\n  \r\n{LINE}",
        f"{LINE}\r{LINE}\r",
        f"  {LINE}  \n\ufeff{LINE}\n",
        f"{LINE.upper()}\n{LINE.lower()}\n",
        json.dumps(CASE | {"outputs": None, "attrs": {}, "comment": "mine"}) + "\n" + LINE,
    ],
)
def test_files_as_people_save_them(run, text):
    assert [line["data"] for line in run("tile", text, "--json").lines()] == [RESULT["data"]] * 2


def test_gzip_and_standard_input(run, cli):
    zipped = run("tile", gzip.compress(LINE.encode()), "--json", name="a.jsonl.gz")
    assert zipped.lines() == cli("tile", "--cases", "-", "--json", stdin=LINE).lines()
    assert zipped.lines()[0]["block_dim"] == 2
    assert run("tile", gzip.compress(LINE.encode())[:-9], name="a.jsonl.gz").exit_code == 2


MALFORMED = {
    "My cases": "not JSON",
    "[1]": "expected an object",
    '{"op": "Sigmoid"}': "'inputs' is missing",
    json.dumps(CASE | {"op": 3}): "op is 3",
    json.dumps(CASE | {"atrs": {}}): "did you mean attrs",
    json.dumps(CASE | {"OP": "Abs"}): "given twice",
    json.dumps(CASE | {"result": RESULT | {"data": "0"}}): "result: data is '0'",
    json.dumps(CASE | {"result": RESULT | {"block_dim": 2**32}}): "result: block_dim",
    "[" * 100_000: "nested deeper than the limit of 32",
    " " * 2**22 + LINE: "longer than the limit",
    LINE.replace("4097", "9" * 5000): "thousands of digits",
    LINE.replace("Sigmoid", "Sigmo\udcefd"): "not UTF-8",
}


@pytest.mark.parametrize("command", ["tile", "check"])
@pytest.mark.parametrize(("bad", "message"), MALFORMED.items(), ids=MALFORMED.values())
def test_a_malformed_line_is_numbered_and_the_others_go_on(run, command, bad, message):
    result = run(command, f"{LINE}\n\n{bad}\n{LINE}\n".encode(errors="surrogateescape"), "--json")
    lines = result.lines()
    assert (result.exit_code, [line["status"] for line in lines]) == (1, ["ok", "refused", "ok"])
    assert lines[1]["message"].startswith("line 3: ")
    assert message in lines[1]["message"]


def test_utf_16_is_named(run):
    result = run("tile", LINE.encode("utf-16"))
    assert (result.exit_code, "save it as UTF-8" in result.stderr) == (2, True)


def test_soc_fills_in_only_where_a_case_names_none(run):
    text = f"{LINE}\n{json.dumps(CASE | {'soc': None})}"
    assert [line["tiler"] for line in run("tile", text, "--soc", PR, "--json").lines()] == [
        "former_tail",
        "elementwise",
    ]


def test_a_name_stays_text(run):
    name = "形状 [red]x\x1b[2J"
    text = json.dumps(CASE | {"name": name}, ensure_ascii=False)
    assert run("tile", text, "--json").lines()[0]["name"] == name
    assert "形状 [red]x\\x1b[2J" in run("tile", text).stdout


def test_check_judges_a_result_in_place_of_ours(run):
    cases = [CASE, CASE | {"result": RESULT}, CASE | {"result": RESULT | {"tiling_key": 1}}]
    lines = run("check", "\n".join(map(json.dumps, cases)), "--json").lines()
    assert [line["status"] for line in lines] == ["ok", "ok", "fault"]


@pytest.mark.parametrize(
    ("changes", "output"),
    [
        ({"expect": {"status": "ok", **RESULT}}, None),
        ({"expect": {"status": "crash"}}, None),
        ({"expect": {"status": "refused"}, "inputs": []}, None),
        ({"expect": {"status": "refused"}}, "expected a refusal"),
        ({"expect": {"status": "refused"}, "op": "Missing"}, "unknown operator"),
        ({"expect": {"status": "refused"}, "soc": "Missing"}, "unknown SoC"),
        ({"expect": {"status": "ok", **RESULT}, "inputs": []}, "got a refusal"),
        (
            {"expect": {"status": "ok", **RESULT, "schedule_mode": 1}},
            "schedule_mode: expected 1, got 0",
        ),
        (
            {"expect": {"status": "ok", **RESULT, "data": "02" + RESULT["data"][2:]}},
            "  formerNum: expected 2, got 1\n0",
        ),
        ({"expect": {"status": "ok", **RESULT, "data": "00"}}, "data: expected 00, got 01"),
        ({"expect": {"status": "ok"}}, None),
        ({"expect": {}}, "'expect' is malformed"),
        ({"expect": {"block_dim": 2, "title": "why"}}, None),
        ({"expect": {"block_dim": 3}}, "block_dim: expected 3, got 2"),
        ({"expect": {"block_dim": "two"}}, "'expect' is malformed"),
        ({"expect": {"blok_dim": 2}}, "did you mean block_dim"),
        ({"expect": {"block_dim": 2}, "inputs": []}, "got a refusal"),
        ({"expect": {"words": "1 2176 1921 16360 "}}, None),
        ({"expect": {"words": [1, 2176, 1920, 16360]}}, "tailLength: expected 1920, got 1921"),
        ({"expect": {"words": "1 2176"}}, "data: expected"),
        ({"expect": {"fields": {"tailLength": 1921}}}, None),
        ({"expect": {"fields": {"tail": 1921}}}, "tail: expected 1921, got no such field"),
        ({}, "no 'expect'"),
    ],
)
def test_verify(run, changes, output):
    result = run("verify", json.dumps(CASE | changes))
    assert result.exit_code == (1 if output else 0)
    assert (output or "1 of 1 cases agree") in result.stdout


def test_cases_are_read_one_at_a_time(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(f"{LINE}\n" * 10_000 + "\0")
    cases = optiling.read_cases(path)
    assert next(cases).tile().block_dim == 2
    with pytest.raises(optiling.OptilingError, match="not UTF-8"):
        list(cases)


def test_an_array_of_cases_is_read_with_their_lines(run):
    cases = [CASE | {"expect": {"block_dim": count}} for count in (2, 3)]
    text = json.dumps(cases, indent=1)
    second = text.split("\n").index(" {", 2) + 1
    lines = run("verify", text, "--json", name="a.json").lines()
    assert [(line["line"], line["status"]) for line in lines] == [(2, "ok"), (second, "mismatch")]
    assert len(run("tile", json.dumps(cases), "--json").lines()) == 2
    assert len(run("tile", json.dumps(CASE, indent=2), "--json").lines()) == 1
    assert "cut short" in run("tile", text.removesuffix("]")).stderr
    broken = run("tile", text.replace('"soc"', "soc", 1))
    assert (broken.exit_code, "not JSON at line 4" in broken.stderr) == (2, True)


def test_a_repeated_key_or_attribute_is_a_warning(run, cli):
    result = run("tile", "\n" + LINE.replace("{", '{"soc": "Ascend910B4", ', 1), "--json")
    assert "line 2: the key 'soc' is given twice" in result.stderr
    assert result.lines()[0]["data"] == RESULT["data"]
    result = cli("tile", "Triu", "--soc", PR, "int8:4x4", *["--attr", "diagonal=1"] * 2)
    assert (result.exit_code, "'diagonal' is given twice" in result.stderr) == (0, True)


@pytest.mark.parametrize("key", ["source", "title", "doc", "origin", "reason", "notes", "socket"])
def test_a_note_is_skipped(run, key):
    assert run("tile", json.dumps(CASE | {key: "text"}), "--json").lines()[0]["status"] == "ok"


def test_a_platform_in_place_or_beside_the_file(run, tmp_path):
    chip = {"vector_cores": 3, "ub_bytes": 196352, "npu_arch": 2201}
    (tmp_path / "mine.ini").write_text(
        "[version]\nSoC_version=Mine\nShort_SoC_version=Ascend910B\n"
        "[SoCInfo]\nai_core_cnt=5\nvector_core_cnt=5\ncube_core_cnt=5\n"
        "core_type_list=CubeCore,VectorCore\n[AICoreSpec]\nub_size=196608\n"
    )
    big = CASE | {"inputs": [{"shape": [2**24], "dtype": "float32"}]}
    socs = chip, "mine.ini", "mine.ini,vector_cores=4", {"cores": 3}
    lines = run("tile", "\n".join(json.dumps(big | {"soc": soc}) for soc in socs), "--json").lines()
    assert [line.get("block_dim") for line in lines] == [3, 5, 4, None]
    assert "did you mean" in lines[3]["message"]
