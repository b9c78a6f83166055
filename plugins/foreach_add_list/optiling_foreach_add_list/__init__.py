"""ForeachAddList: y[j] = x1[j] + alpha * x2[j], over lists of tensors."""

from optiling import impl_op_optiling

from . import ascend910b, ascend950
from .lists import generate

SOURCE = "ops-nn/foreach/foreach_add_list"

tilers = [
    impl_op_optiling(ascend910b.PROTOTYPE, "blocks", archs=[2201], source=SOURCE)
    .tiling_parse(ascend910b.prepare)
    .tiling(ascend910b.tile)
    .layout(ascend910b.ForeachCommonTilingData, ascend910b.KEYS.values())
    .kernel(ascend910b.describe)
    .cases(generate),
    impl_op_optiling(ascend950.PROTOTYPE, "threads", archs=[3510], source=SOURCE)
    .tiling_parse(ascend950.prepare)
    .tiling(ascend950.tile)
    .layout(ascend950.ForeachAddListTilingData, ascend950.KEYS.values())
    .kernel(ascend950.describe)
    .cases(generate),
]
