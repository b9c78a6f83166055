"""Triu and Tril: keep one triangle of each matrix, and zero the rest."""

from optiling import Tiler, impl_op_optiling

from .kernel import define, describe
from .matrices import generate, prototype
from .records import LAYOUTS, keys_of
from .tiling import prepare, tile


def _tiler(op: str) -> Tiler:
    tiler = (
        impl_op_optiling(prototype(op), "triangulator", source="ops-math/conversion/triu")
        .tiling_parse(prepare)
        .tiling(tile)
        .kernel(lambda launch: describe(launch, upper=op == "Triu"), archs=[3510])
        .cases(generate)
        .definition(define)
    )
    for mode, record in LAYOUTS.items():
        tiler = tiler.layout(record, keys_of(mode))
    return tiler


triu = _tiler("Triu")
tril = _tiler("Tril")
