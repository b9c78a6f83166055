import pytest
from hypothesis import given
from hypothesis import strategies as st

from optiling import DType, KeyParam, PluginError, TemplateKey, TilingRefused

GLU = TemplateKey(dtype=KeyParam.datatype(["float", "half", "bf16"]), big=KeyParam.uint(8, [0, 1]))


def test_worked_keys():
    assert GLU.encode(DType.BFLOAT16, 1) == 283
    assert sorted(GLU) == [0, 1, 27, 256, 257, 283]
    assert TemplateKey(n=KeyParam.uint(4, [*range(3), *range(5, 7)])).encode(5) == 3
    mixed = TemplateKey(
        a=KeyParam.number([27]), b=KeyParam.uint(4, [1, 2, 3, 8, 16]), c=KeyParam.flag()
    )
    assert mixed.encode(27, 16, True) == 5147
    named = TemplateKey(
        f=KeyParam.format(["nd", "FRACTAL_NZ"]), k=KeyParam.kernel_type(["MIX_AIC_1_2"])
    )
    assert named.decode(29 + 7 * 256) == {"f": "FRACTAL_NZ", "k": "MIX_AIC_1_2"}


@given(
    st.lists(st.lists(st.integers(), min_size=1, max_size=8, unique=True), max_size=6), st.data()
)
def test_the_first_parameter_is_the_lowest_digit_and_keys_decode_back(declared, data):
    key = TemplateKey(**{f"p{at}": KeyParam.uint(3, values) for at, values in enumerate(declared)})
    chosen = [data.draw(st.sampled_from(values)) for values in declared]
    digits = [str(values.index(value)) for values, value in zip(declared, chosen, strict=True)]
    assert key.encode(*chosen) == int("0" + "".join(reversed(digits)), 8)
    assert list(key.decode(key.encode(*chosen)).values()) == chosen


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: GLU.encode("int8", 0), PluginError, "dtype is 'int8'; declared: float32"),
        (lambda: GLU.encode("float32"), PluginError, "takes dtype, big"),
        (lambda: GLU.decode(2), TilingRefused, "undeclared code 2 for dtype"),
        (lambda: GLU.decode(2**16), TilingRefused, "bits beyond"),
        (lambda: KeyParam.uint(1, [4, 5, 6]), PluginError, "wider than 1 bits"),
        (lambda: KeyParam.uint(2, [4, 4]), PluginError, "twice"),
        (lambda: TemplateKey(a=KeyParam.uint(64, [0]), b=KeyParam.flag()), PluginError, "65 bits"),
    ],
)
def test_what_cann_would_encode_in_silence_is_an_error(action, error, message):
    with pytest.raises(error, match=message):
        action()
