"""The names under which unit tests include gtest and the test frameworks."""

_EXECUTOR = "#include <optiling_tests/executor.h>\n"
# The prelude has all that tests use of these.
_FRAMEWORK = """any_value tiling_context_faker kernel_run_context_facker kernel_run_context_faker
    test_cube_util ut_op_util ut_op_common common_unittest test_common"""
_FRAMEWORK_FOLDERS = ("", "tests/ut/common/", "common/utils/")
_OTHERS = """gtest/gtest.h gmock/gmock.h nlohmann/json.hpp array_ops.h experiment_ops.h
    op_tiling/op_tiling_util.h base/registry/op_impl_space_registry_v2.h"""


def include_files() -> dict[str, str]:
    """The text of each file, by its name."""
    texts = dict.fromkeys(_FRAMEWORK.split(), "") | {"tiling_case_executor": _EXECUTOR}
    framework = {f"{at}{name}.h": text for at in _FRAMEWORK_FOLDERS for name, text in texts.items()}
    return framework | dict.fromkeys(_OTHERS.split(), "")
