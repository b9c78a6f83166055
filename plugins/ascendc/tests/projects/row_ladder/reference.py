import numpy as np


def row_ladder(call, x):
    return x + np.arange(len(x), dtype=x.dtype)[:, None]
