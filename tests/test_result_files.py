"""The files of `tile --out`, and other writing that must lose nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import B1

CALL = "Sigmoid", "--soc", B1, "float16:1024x4096"


def test_check_takes_the_figures_from_the_json(cli, tmp_path):
    data = tmp_path / "t.bin"
    cli("tile", *CALL, "--out", data)
    for given in (data, data.with_suffix(".json")):
        assert cli("check", *CALL, "--data", given).exit_code == 0
        assert "output-unwritten" in cli("check", *CALL, "--data", given, "--block-dim", 47).stdout
    data.write_bytes(bytes(32))
    assert "written for other bytes" in cli("check", *CALL, "--data", data).stderr
    data.with_suffix(".json").unlink()
    assert "--key and --block-dim" in cli("check", *CALL, "--data", data).stderr


def test_out_replaces_only_a_result(cli, tmp_path):
    data, beside = tmp_path / "op.bin", tmp_path / "op.json"
    assert [cli("tile", *CALL, "--out", data).exit_code for _ in range(2)] == [0, 0]
    data.unlink()
    beside.write_text('[{"op": "Mine"}]')
    result = cli("tile", *CALL, "--out", data)
    assert (result.exit_code, "op.json is there" in result.stderr) == (2, True)
    assert (json.loads(beside.read_text()), data.exists()) == ([{"op": "Mine"}], False)


def test_a_new_project_that_fails_midway_leaves_nothing(cli, tmp_path, monkeypatch):
    opened = Path.open

    def full_disk(path, mode="r", *arguments, **options):
        if mode == "x" and path.name == "cases.jsonl":
            raise OSError(28, "No space left on device")
        return opened(path, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full_disk)
        assert "No space left" in cli("new", "MyOp", "--dir", tmp_path / "a/b").stderr
    assert not list(tmp_path.iterdir())
    assert cli("new", "MyOp", "--dir", tmp_path / "a/b").exit_code == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_message():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "optiling", "tile", *CALL]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: cannot write: No space left on device\n")
