"""The arithmetic, for replay: the kernel's steps in float32, and the definition in float64."""

from typing import Any

from optiling import Call


def square_sums(rows: Any) -> Any:
    return (rows.astype("float32") ** 2).sum(axis=1)


def no_sums(rows: int) -> Any:
    import numpy as np

    return np.zeros(rows, "float32")


def add_square_sum(sums: Any, row: int, piece: Any) -> None:
    sums[row] += square_sums(piece)[0]


def reciprocal_rms(sums: Any, average_factor: float, epsilon: float) -> Any:
    return (sums * average_factor + epsilon) ** -0.5


def one_row(values: Any, row: int) -> Any:
    return values[row : row + 1]


def normalised(rows: Any, rstd: Any, gamma: Any, is_gemma: bool) -> Any:
    return rows.astype("float32") * rstd[:, None] * (gamma.astype("float32") + is_gemma)


def define(call: Call, x: Any, gamma: Any) -> list[Any]:
    rows = x.astype("float64").reshape(-1, gamma.size)
    rstd = ((rows**2).mean(axis=1, keepdims=True) + call.attrs["epsilon"]) ** -0.5
    return [rows * rstd * gamma.astype("float64").ravel(), rstd]


def define_gemma(call: Call, x: Any, gamma: Any) -> list[Any]:
    return define(call, x, 1 + gamma.astype("float64"))
