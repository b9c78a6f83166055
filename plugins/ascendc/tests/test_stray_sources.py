"""Copies of a source, and the other files that people leave in a project."""

import os
import shutil

import pytest

from host_support import B1, MATRIX, copy_of, registry_of, replace, write
from optiling import OptilingWarning, platform
from optiling.loading import BuildFailed, Source
from optiling_ascendc.kernel.kernels import project_kernels
from optiling_ascendc.project import find_project

ENTRY = "__global__ void my_op() {{}} // {}"


@pytest.mark.compiles
def test_a_copy_of_a_tiler_is_refused_unless_it_changes_nothing(tmp_path):
    project = copy_of("scale_rows", tmp_path / os.fsdecode("算子".encode("gbk")))
    copy = project / "op_host/scale_rows - 副本.cpp"
    shutil.copy(project / "op_host/scale_rows.cpp", copy)
    replace(copy, "SCALE_ROWS_KEY 1", "SCALE_ROWS_KEY 2")
    with pytest.raises(
        BuildFailed, match=r"each of .*副本\.cpp and .*scale_rows\.cpp; .*`exclude`"
    ):
        registry_of(project).load("ScaleRows", soc=B1)
    write(copy, f"#if 0\n{copy.read_text('utf-8')}#endif\n")
    assert registry_of(project).tile("ScaleRows", [MATRIX], soc=B1).tiling_key == 1


def kernels(root, *names):
    for name in names:
        write(root / "op_kernel" / name, ENTRY.format(name))
    return project_kernels(find_project(Source(root)), [], platform(B1))


@pytest.mark.parametrize(
    "names",
    [("my_op.cpp", "MyOp.cpp"), ("my_op.asc", "a/MyOp.cpp", "old/my_op.cpp"), ("my_op.cce",)],
)
def test_the_kernel_is_the_file_that_cann_builds(tmp_path, names):
    assert [kernel.name for kernel in kernels(tmp_path, *names)] == [names[0]]


def test_kernels_that_fit_equally_are_not_guessed(tmp_path):
    (kernel,) = kernels(tmp_path, "new/my_op.cpp", "old/my_op.cpp")
    with pytest.raises(BuildFailed, match=r"new/my_op\.cpp or in .*old/my_op\.cpp; .*`entry`"):
        kernel.run(None, [], 0)


def test_links_are_followed_unless_they_dangle_or_loop(tmp_path):
    write(tmp_path / "shared/my_op.cpp", ENTRY.format(""))
    folder = tmp_path / "op/op_kernel"
    folder.mkdir(parents=True)
    for name, target in ("arch22", "../../shared"), ("old.cpp", "gone.cpp"), ("up", ".."):
        (folder / name).symlink_to(target)
    assert find_project(Source(folder)).sources(folder) == [folder / "arch22/my_op.cpp"]


@pytest.mark.parametrize(
    ("file", "cause"), [("kernel/my_op.cpp", "is not read"), ("op_kernel/my_op.c", "has no source")]
)
def test_a_kernel_under_another_name_is_pointed_out(tmp_path, file, cause):
    write(tmp_path / file, ENTRY.format(""))
    (tmp_path / "op_host").mkdir()
    with pytest.warns(OptilingWarning, match=f"{cause}.*`entry`"):
        assert kernels(tmp_path) == []
