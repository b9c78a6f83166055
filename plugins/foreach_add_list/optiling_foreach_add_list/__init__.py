"""ForeachAddList: y[j] = x1[j] + alpha * x2[j], over lists of tensors."""

from optiling import impl_op_optiling

from . import ascend910b, ascend950

SOURCE = "ops-nn/foreach/foreach_add_list"

tilers = [
    ascend910b.OPERATOR.tiler("blocks", archs=[2201], source=SOURCE),
    impl_op_optiling(ascend950.CALLS.prototype, "threads", archs=[3510], source=SOURCE)
    .tiling_parse(ascend950.prepare)
    .tiling(ascend950.tile)
    .layout(ascend950.ForeachAddListTilingData, ascend950.KEYS.values())
    .kernel(ascend950.describe)
    .cases(ascend950.CALLS.generate),
]
