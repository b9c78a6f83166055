"""RmsNorm scales each row by the reciprocal of its root mean square, and then by gamma.

GemmaRmsNorm scales by 1 + gamma.
"""

from optiling import impl_op_optiling

from . import kernel, meaning, prototype, tiling
from .tiling import FEW_BUFFERS, MERGED, ROW_BY_ROW, SLICED, RMSNormTilingData

SOURCE = "ops-nn/norm/rms_norm"

tilers = [
    impl_op_optiling(signature, name, archs=[arch], source=SOURCE)
    .tiling_parse(tiling.prepare)
    .tiling(tiling.tile)
    .layout(RMSNormTilingData, keys)
    .kernel(kernel.describe)
    .cases(prototype.generate)
    .definition(meaning.define, exact=False)
    for name, arch, signature, keys in (
        ("rows", 2201, prototype.ON_910B, (ROW_BY_ROW, SLICED, MERGED, FEW_BUFFERS)),
        ("rows_310p", 2002, prototype.ON_310P, (ROW_BY_ROW, SLICED, MERGED)),
    )
]

gemma_tiler = (
    impl_op_optiling(prototype.GEMMA, "rows", archs=[2201], source="ops-nn/norm/gemma_rms_norm")
    .tiling_parse(tiling.prepare)
    .tiling(tiling.tile_gemma)
    .layout(RMSNormTilingData, (ROW_BY_ROW, SLICED))
    .kernel(kernel.describe_gemma)
    .cases(prototype.generate)
    .definition(meaning.define_gemma, exact=False)
)
