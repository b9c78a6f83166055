import numpy as np


def dead_band(call, x):
    return np.where(np.abs(x) <= 0.25, 0, x)
