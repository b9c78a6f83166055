"""`optiling exec`: programs that launch their own kernels."""

import json
import shutil
import signal
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from host_support import B1, line_of, write

pytestmark = pytest.mark.compiles
PROGRAMS = Path(__file__).with_name("programs")
FAULTS, OLDER = PROGRAMS / "faults.asc", PROGRAMS / "older"
EXAMPLE = Path(__file__).parents[3] / "docs/examples/direct/add.asc"
needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")


def cli(*words):
    """In this process, which saves each of many runs the start of Python."""
    main = entry_points(group="console_scripts")["optiling"].load()
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def execute(tmp_path, capfd, monkeypatch):
    """The verdict's keys, with the `exit` status, our `report` and what the program `printed`."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        result = cli("exec", "--soc", B1, "--json", tmp_path / "verdict.json", *words)
        verdict, output = json.loads((tmp_path / "verdict.json").read_text()), capfd.readouterr()
        report = result.stderr + output.err
        return SimpleNamespace(**verdict, exit=result.exit_code, report=report, printed=output.out)

    return run


def place(mark):
    file = PROGRAMS / "common.h" if mark in ("read", "write") else FAULTS
    return str(file), line_of(file, mark if " " in mark else f"// {mark}")


@pytest.mark.parametrize(
    ("case", "rule", "mark", "words"),
    [
        ("no_wait", "stream-race", "fetch", "meets a launch of shift at byte 0 of y"),
        ("two_streams", "stream-race", None, "another stream"),
        ("interleaved", "stream-race", None, "at byte 64 of y"),
        ("early_free", "stream-race", None, "aclrtFree meets"),
        ("early_read", "stream-race", None, "uses the result of an asynchronous copy"),
        ("early_read_of_small", "stream-race", None, "uses the result of an asynchronous copy"),
        ("early_reuse", "stream-race", None, "changes the source"),
        ("listed", "stream-race", "fetch", "a launch of shift_listed"),
        ("host_reads_device", "wrong-memory", None, "byte 20 of"),
        ("host_pointer", "wrong-memory", None, "as x"),
        ("host_pointer_in_struct", "wrong-memory", "read", "the host's memory"),
        ("wrong_free", "wrong-memory", None, "memory of aclrtMallocHost"),
        ("double_free", "wrong-memory", None, "again"),
        ("dead_stream", "wrong-memory", None, "was destroyed"),
        ("launch_on_dead_stream", "wrong-memory", None, "was destroyed"),
        ("corrupt_heap", "host-crash", None, "Aborted"),
        ("division", "host-crash", None, "divides by zero"),
        ("null_pointer", "host-crash", None, "the host dies"),
        ("host_assert", "host-crash", None, "`!faulty` fails"),
        ("exception", "host-crash", None, "Aborted"),
        ("freed", "out-of-bounds", "read", "x (freed)"),
        ("overrun", "out-of-bounds", "write", "of y, which has 8192"),
        ("long_copy", "out-of-bounds", "fetch", "reads bytes 4 to 8196"),
        ("dest_max", "out-of-bounds", None, "destMax is 8191"),
        (
            "half_written",
            "read-unwritten",
            "read",
            "nothing has written, and they reach y from element 4096",
        ),
        ("garbage_in_workspace", "read-unwritten", "read", "from element 0"),
        ("narrowed", "integer-wrap", None, "cannot hold 4294969344, and gets 2048"),
        ("narrowed_real", "integer-wrap", None, "cannot hold 10000000008"),
        ("shared_output", "output-written-twice", "write", "core 0 and core 1"),
        ("no_blocks", "block-dim-zero", None, "is 0"),
        ("endless", "no-progress", "spin", "does not end"),
        ("kernel_assert", "kernel-crash", '"it is %d", value); }', "it is -3"),
    ],
)
def test_a_fault_is_found_at_its_line_and_its_twin_is_sound(execute, case, rule, mark, words):
    sound = execute(FAULTS, "--strict", "--", case)
    assert (sound.exit, sound.status, sound.findings) == (0, "ok", []), sound.report
    faulty = execute(FAULTS, "--timeout", "60", "--", case, "faulty")
    assert (faulty.exit, faulty.status) == (1, "fault"), faulty.report
    found = [each for each in faulty.findings if each["rule"] == rule and words in each["message"]]
    assert [(each["file"], each["line"]) for each in found] == [place(mark or case)], faulty.report


def test_fetching_unwritten_bytes_warns_and_fails_only_if_strict(execute):
    assert execute(FAULTS, "--strict", "--", "half_copied").findings == []
    result = execute(FAULTS, "--", "half_copied", "faulty")
    ((finding),) = result.findings
    assert (result.exit, finding["rule"], finding["severity"]) == (0, "output-unwritten", "warning")
    assert "bytes 4096 to 8192" in finding["message"]
    assert execute(FAULTS, "--strict", "--", "half_copied", "faulty").exit == 1


def test_a_copy_into_a_shared_page_arrives_only_at_the_wait(execute):
    assert execute(FAULTS, "--", "early_read_of_part").program_status == 0
    assert execute(FAULTS, "--", "early_read_of_part", "faulty").program_status == 7


def test_a_line_in_a_header_is_not_given_to_the_source(execute, tmp_path):
    write(tmp_path / "share.h", "\n\ninline int Share(int parts) { return 8 / parts; }\n")
    write(tmp_path / "a.asc", '#include "share.h"\nint main(int n, char**) { Share(n - 1); }\n')
    ((finding),) = execute("a.asc").findings
    assert (Path(finding["file"]).name, finding["line"]) == ("share.h", 3)


def test_a_users_system_header_is_followed_by_the_cache(execute, tmp_path):
    write(tmp_path / "a.cpp", "#include <code.h>\nint main() { return CODE; }\n")
    for code in (3, 4):
        write(tmp_path / "own/code.h", f"#define CODE {code}\n")
        assert (
            execute("--", "sh", "-c", "bisheng -isystem own a.cpp && ./a.out").program_status
            == code
        )


def test_flags_and_the_rest_of_a_block_are_no_errors(execute):
    assert execute(FAULTS, "--strict", "--", "flags").exit == 0
    result = execute(FAULTS, "--", "padding")
    assert [(each["rule"], each["severity"]) for each in result.findings] == [
        ("read-unwritten", "warning")
    ]


def test_waivers_cover_launches_and_the_hosts_calls(execute, tmp_path):
    waivers = [("output-written-twice", 'op = "shift"'), ("stream-race", 'tensor = "y"')]
    tables = (f'[[waivers]]\nrule = "{rule}"\nreason = "known"\n{more}\n' for rule, more in waivers)
    write(tmp_path / "optiling.toml", "".join(tables))
    for case in ("shared_output", "no_wait"):
        result = execute(FAULTS, "--strict", "--", case, "faulty")
        assert (result.exit, [each["waived"] for each in result.findings]) == (0, ["known"])
    assert execute(FAULTS, "--", "early_free", "faulty").exit == 1


def test_kernels_of_each_type_share_a_file(execute):
    result = execute(PROGRAMS / "mixed.asc")
    assert (result.status, result.findings) == ("ok", [])
    # Hundreds give the kind, tens the block index, and ones the index within the block.
    assert result.printed.splitlines() == [
        "once",
        "200 210",
        "100 110",
        "11100 11110 21200 21211 21220 21231",
        "2100 2200 2211",
    ]


def test_a_failure_after_a_refused_launch_is_not_blamed_on_the_program(execute):
    result = execute(FAULTS, "--", "cube")
    assert (result.exit, result.status, result.values_valid) == (0, "unchecked", False)
    assert execute(FAULTS, "--strict", "--", "cube").exit == 1
    assert {each["severity"] for each in result.findings} == {"warning"}
    assert "a buffer at GM, CO2, SPM" in result.report
    assert "values are not valid, since a launch of mixed was not run" in result.report


def test_each_spelling_reaches_its_kernel(execute):
    result = execute(PROGRAMS / "spellings.asc")
    assert (result.exit, result.launches, result.findings) == (0, 30, []), result.report
    assert result.printed.replace("core 0: ", "").splitlines() == [
        "k<<<1>>>() 1000 48",
        *(
            "typed 1 5",
            "typed 2 4",
            "special 65 1",
            "twin int 3",
            "twin float 1.5",
            "plain 1 3 4 9",
        ),
        *("plain 1 5 6 7", "counted 11 1", "core 1: counted 11 1", "greet"),
        *(f"tiled 77 {2**24} 0", "sum 60"),
    ]


def test_a_missing_formula_stops_the_program_and_is_named(execute):
    result = execute(PROGRAMS / "spellings.asc", "--", "formula")
    assert (result.status, result.launches, result.printed) == ("unchecked", 0, "")
    assert result.exit == 1
    assert "GetArangeMaxMinTmpSize" in result.findings[0]["message"]


def test_two_files_with_a_class_of_one_name_each_run_their_own(execute):
    before = sorted(OLDER.iterdir())
    result = execute(*(OLDER / name for name in ("main.cpp", "first.cpp", "second.cpp")))
    assert (result.exit, result.launches, result.printed) == (0, 3, "result 202\n"), result.report
    assert sorted(OLDER.iterdir()) == before


@needs_cmake
def test_ascendc_library_builds_and_its_program_runs_later(execute, tmp_path):
    built = execute("--", "sh", "-c", 'cmake -S "$0" -B . && cmake --build .', OLDER)
    assert (built.exit, built.status) == (0, "unchecked"), built.report
    assert "no kernel was launched" in built.report
    result = execute("--strict", "--", "sh", "-c", "./demo && ./demo")
    assert (result.exit, result.launches, result.printed) == (0, 6, "result 202\n" * 2)
    alone = subprocess.run(["./demo"], capture_output=True, text=True)
    assert alone.returncode == 2
    assert "optiling exec" in alone.stderr


@needs_cmake
def test_the_cmake_package_builds_for_the_soc_alone(execute, tmp_path):
    write(
        tmp_path / "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nfind_package(ASC REQUIRED)\n"
        f'project(demo LANGUAGES ASC)\nadd_executable(demo "{EXAMPLE}")\n'
        "target_link_libraries(demo PRIVATE tiling_api register platform m)\n",
    )
    script = "cmake . -DCMAKE_ASC_ARCHITECTURES=$0 >log && cmake --build . >log && ./demo"
    wrong = execute("--", "sh", "-c", script, "dav-3510")
    assert wrong.exit == 1
    assert f"--npu-arch=dav-3510 contradicts --soc {B1}" in wrong.report
    right = execute("--show-launches", "--", "sh", "-c", script, "dav-2201")
    assert (right.exit, right.printed) == (0, "right\n"), right.report
    assert "launch 1, add<<<8>>>: no fault found; cores used 8" in right.report
    assert right.reports[0]["ub_bytes"] == 3 * 1024 * 4
    assert right.reports[0]["estimate"]["microseconds"] > 0


@needs_cmake
def test_the_cmake_package_of_the_ai_cpu_is_refused_by_name(execute, tmp_path):
    write(tmp_path / "lists.cmake", "find_package(AICPU REQUIRED)")
    result = execute("--", "cmake", "-P", "lists.cmake")
    assert (result.exit, result.status) == (1, "unchecked")
    assert "kernels of the AI CPU, which optiling lacks" in result.report


def test_the_compilers_option_turns_its_waits_off(execute, tmp_path):
    write(
        tmp_path / "bare.asc",
        """#include "acl/acl.h"
__global__ __vector__ void bare(float* y) {
  AscendC::TPipe pipe;
  AscendC::TBuf<> buffer;
  pipe.InitBuffer(buffer, 32);
  AscendC::Duplicate(buffer.Get<float>(), 1.0F, 8);
  *y = buffer.Get<float>().GetValue(0);
}
int main() {
  float* y;
  aclrtMalloc((void**)&y, 4, ACL_MEM_MALLOC_HUGE_FIRST);
  bare<<<1, 0, nullptr>>>(y);
}""",
    )
    script = "bisheng bare.asc -o bare --cce-auto-sync=$0 && ./bare"
    assert execute("--strict", "--", "sh", "-c", script, "on").exit == 0
    result = execute("--", "sh", "-c", script, "off")
    assert (result.exit, result.status) == (1, "fault")
    assert "--cce-auto-sync=off turns auto sync off" in result.report


def test_events_measure_the_estimated_time(execute):
    result = execute(FAULTS, "--show-launches", "--", "timed")
    estimates = [each["estimate"]["microseconds"] for each in result.reports[1:]]
    assert float(result.printed) == pytest.approx(sum(estimates), abs=0.02)
    assert execute(FAULTS, "--", "timed").printed == result.printed


def test_the_cpu_debug_style_runs(execute, tmp_path):
    main = """#include <stdio.h>
#include "tikicpulib.h"
struct Tiling { uint32_t count; };
extern "C" __global__ __aicore__ void first(GM_ADDR x, GM_ADDR y, Tiling tiling);
int main() {
  auto* x = static_cast<float*>(AscendC::GmAlloc(32));
  x[3] = 4;
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_RUN_KF(first, 1, (uint8_t*)x, (uint8_t*)x, Tiling{8});
  printf("%g", x[3]);
  AscendC::GmFree(x);
}"""
    write(tmp_path / "main.cpp", main)
    result = execute("main.cpp", OLDER / "first.cpp", "-D", "ASCENDC_CPU_DEBUG", "--strict")
    assert (result.exit, result.printed) == (0, "5"), result.report


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("int main() { mistake(); }", "fault", "bad.asc:1: "),
        ('#include "acl/acl.h"\nint main() { aclmdlRICaptureBegin(); }', "unchecked", "aclmdlRI"),
        ("void f(); int main() { f<<<1, 32, 0, 0>>>(); }", "fault", "SIMT"),
        ("__global__ __aicpu__ void f() {}", "unchecked", "AI CPU"),
        ("int main() { ACLRT_LAUNCH_KERNEL(f)<int>(1, 0); }", "unchecked", "for a template"),
        ("void f() { AscendC::InitSpmBuffer(); }", "unchecked", "InitSpmBuffer is CANN's"),
        ("void f(); int main() { f(); }", "fault", "no source defines f()"),
        ("#ifndef __CCE_AICORE__\nint main() {}\n#endif", "fault", "move main out"),
        ("__global__ __aicore__ void f() {}", "fault", "no source has a main"),
    ],
)
def test_what_cannot_be_built_says_why(execute, tmp_path, text, status, words):
    write(tmp_path / "bad.asc", text)
    result = execute("bad.asc")
    assert (result.exit, result.status, result.program_status) == (2, status, None)
    assert words in result.report


def test_a_commands_status_fails_ours(execute):
    result = execute("--", "sh", "-c", "exit 5")
    assert (result.exit, result.program_status, result.launches) == (1, 5, 0)
    assert (execute("--", "true").exit, execute("--strict", "--", "true").exit) == (0, 1)
    assert "cannot run no-such-program" in execute("--", "no-such-program").report


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_hang_is_ended_with_all_that_it_started(execute):
    result = execute(FAULTS, "--timeout", "1.5", "--", "hang")
    assert (result.exit, result.status) == (1, "unchecked")
    assert "did not end within 1.5 s" in result.report
    assert [is_running(each) for each in result.printed.split()] == [False, False]


def test_being_terminated_leaves_no_process():
    words = [sys.executable, "-m", "optiling", "exec", FAULTS, "--soc", B1, "--", "hang"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as ours:
        started = [int(ours.stdout.readline()) for _ in range(2)]
        ours.send_signal(signal.SIGTERM)
        assert b"interrupted" in ours.communicate()[1]
    assert not any(map(is_running, started))


def test_python_loads_a_library_and_gets_its_findings(tmp_path):
    write(
        tmp_path / "library.cpp",
        """#include <stdexcept>
#include "optiling_framework.h"
template <typename T> void first_do(void* stream, T* x, T* y, uint32_t count);
extern "C" const char* launch(size_t nbytes, size_t first) {
  static std::string said;
  float* x;
  aclrtMalloc(reinterpret_cast<void**>(&x), nbytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(x, nbytes, 0, nbytes);
  try {
    first_do(nullptr, x + first, x, 8);
    said = "ok";
  } catch (const std::runtime_error& error) {
    said = error.what();
  }
  OptilingRelease(x);
  return said.c_str();
}""",
    )
    script = f"""import ctypes, pathlib, optiling
from optiling_ascendc.direct import building, in_process
sources = [pathlib.Path("library.cpp").resolve(), pathlib.Path({str(OLDER / "first.cpp")!r})]
project, platform = building.project_of(sources), optiling.platform({B1!r})
runtime = in_process.runtime(platform, project)
launch = ctypes.PyDLL(building.build(building.units_of(sources, project), 2201).path).launch
launch.restype, launch.argtypes = ctypes.c_char_p, [ctypes.c_size_t] * 2
print(launch(32, 0))
runtime.OptilingKeepValues(False)
print(launch(2**36, 2**34 - 8), launch(2**36, 2**34 + 1024))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.startswith("b'ok'\nb'ok' b'first: FAULT"), done.stderr
    assert f"out-of-bounds: core 0: a read reaches element {2**36 + 4096} of x+y" in done.stdout


def test_from_names_the_command_to_use():
    for path in (EXAMPLE, EXAMPLE.parent, OLDER):
        result = cli("sweep", "--from", path, "--soc", B1)
        assert result.exit_code == 2
        assert "`optiling exec " in result.stderr
