"""DynamicQuant: each row is quantised with a scale of its own, after optional smoothing."""

from optiling import impl_op_optiling

from . import ascend310p, ascend910b, kernel_310p, kernel_910b
from .rows import DynamicQuantTilingData, generate, prepare

SOURCE = "ops-nn/quant/dynamic_quant"

tilers = [
    impl_op_optiling(ascend910b.PROTOTYPE, "plans", archs=[2201], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(ascend910b.tile)
    .layout(DynamicQuantTilingData, ascend910b.KEYS)
    .kernel(kernel_910b.describe)
    .cases(generate),
    impl_op_optiling(ascend310p.PROTOTYPE, "row_tiles", archs=[2002], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(ascend310p.tile)
    .layout(DynamicQuantTilingData, ascend310p.KEYS)
    .kernel(kernel_310p.describe)
    .cases(generate),
]
