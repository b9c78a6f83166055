import attrs
import pytest

import optiling
from optiling import OptilingWarning, Platform, Tensor, TilingRefused
from support import B1

INI = """\
# A chip of the 910B family
[version]
SoC_version=Ascend910B4
Short_SoC_version=Ascend910B
NpuArch=2201

[SoCInfo]
ai_core_cnt=20
cube_core_cnt=20
vector_core_cnt=40
memory_size=
l2_size=100663296
core_type_list=CubeCore,VectorCore

[AICoreSpec]
l0_a_size=65536
l0_b_size=65536
l0_c_size=131072
l1_size=524288
ub_size=196608

[VectorCoreSpec]
ub_size=1
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        path = tmp_path / "芯片.ini"
        path.write_bytes(text.encode(encoding))
        return optiling.platform(str(path))

    return write_and_read


def test_all_socs_answer_to_any_letter_case():
    assert len(optiling.socs()) == 67
    for soc in optiling.socs():
        if soc.name != "Ascend910B":
            assert optiling.platform(soc.name.upper()) is soc


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        (B1, (2201, 24, 48, 196352, 2**24)),
        ("Ascend950PR_9599", (3510, 36, 72, 253952, 2**24)),
        ("Ascend310P3", (2002, 8, 8, 262144, 2**21)),
        ("Ascend910", (1001, 32, 32, 262144, 2**21)),
    ],
)
def test_figures(name, figures):
    p = optiling.platform(name)
    assert (
        p.npu_arch,
        p.cube_cores,
        p.vector_cores,
        p.ub_bytes,
        p.lib_api_workspace_bytes,
    ) == figures


def test_the_first_generation_910b_warns():
    with pytest.warns(OptilingWarning, match="first-generation.*Ascend910B1"):
        assert optiling.platform("ascend910b").vector_cores == 30


@pytest.mark.parametrize(
    ("soc", "message"),
    [
        ("ascend950", "family.*Ascend950DT_9571.*Ascend950PR_9589"),
        ("Ascend950PR", "family; name one of Ascend950PR_"),
        ("Ascend910_93", "family.*Ascend910_9391"),
        ("Ascend91OB1", "did you mean Ascend910B1"),
        (None, "SOC_VERSION"),
        (910, "accepted: a name"),
        ("missing.ini", "missing.ini.*No such file"),
    ],
)
def test_bad_socs(soc, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.platform(soc)


def test_the_environment_names_the_default(monkeypatch):
    x = Tensor((2**24,), "float16")
    for name, cores in ((B1, 48), ("ascend910b4", 40)):
        monkeypatch.setenv("SOC_VERSION", name)
        assert optiling.tile("Sigmoid", [x]).block_dim == cores


@pytest.mark.parametrize(
    "text",
    [
        INI,
        INI.replace("NpuArch=2201\n", ""),
        "\ufeff" + INI.replace("\n", "\r\n"),
        "My chip\n\n" + INI.replace("=", " = ").replace(",", ", "),
        INI.replace("ub_size=196608", "  UB_SIZE=196608 ; 192 KiB\nub_size=2"),
        INI.replace("[SoCInfo]", "[ socinfo ]").replace("=Ascend910B\n", "=ASCEND910B\n"),
        INI + "[SoCInfo]\nvector_core_cnt=2\n",
    ],
)
def test_an_ini_gives_what_cann_reads_from_it(read, text):
    assert read(text) == optiling.platform("Ascend910B4")


def test_without_split_cores_both_counts_are_the_ai_cores(read):
    platform = read(INI.replace("CubeCore,VectorCore", "AICore,VectorCore"))
    assert (platform.cube_cores, platform.vector_cores) == (20, 20)


def test_a_changed_file_is_read_again(read):
    assert read(INI).vector_cores == 40
    assert read(INI.replace("=40", "=6")).vector_cores == 6


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (INI.replace("ub_size=196608", ""), "utf-8", r"no line 'ub_size=...' under \[AICoreSpec\]"),
        (INI.replace("196608", "192K"), "utf-8", "ub_size is '192K'"),
        (INI.replace("NpuArch=2201", "").replace("=Ascend910B\n", "=X\n"), "utf-8", "add NpuArch"),
        (INI, "utf-16", "save it as UTF-8"),
        (INI + "#" * 2**20, "utf-8", "longer than the limit"),
    ],
    ids=["missing", "unit", "family", "utf-16", "long"],
)
def test_a_bad_ini_names_the_cause(read, text, encoding, message):
    with pytest.raises(TilingRefused, match=message):
        read(text, encoding)


def test_figures_given_directly():
    x = Tensor((2**20,), "float32")
    result = optiling.tile(
        "Sigmoid", [x], soc=Platform(vector_cores=4, ub_bytes=1200, npu_arch=2201)
    )
    assert (result.block_dim, result.data.tile_length, result.workspaces) == (4, 96, (2**24,))
    with pytest.raises(TilingRefused, match="ub_bytes is 0"):
        Platform(vector_cores=4, ub_bytes=0)
    with pytest.raises(TilingRefused, match="Sigmoid: custom has no vector cores"):
        optiling.load("Sigmoid", soc=Platform(vector_cores=0, ub_bytes=1200))


def test_cores_can_be_limited_but_not_raised():
    chip = optiling.platform(B1)
    assert chip.limit_cores(8, 4) == attrs.evolve(chip, vector_cores=8, cube_cores=4)
    with pytest.raises(TilingRefused, match="from 1 to 48"):
        chip.limit_cores(49)
