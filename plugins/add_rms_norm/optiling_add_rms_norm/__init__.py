"""AddRmsNorm: x = x1 + x2, and y is x normalised over its last axes and scaled by gamma."""

from optiling import impl_op_optiling

from . import kernel, modes, regbase
from .variants import PROTOTYPE, generate, prepare

SOURCE = "ops-nn/norm/add_rms_norm"

tilers = [
    impl_op_optiling(PROTOTYPE, "modes", archs=[2201, 2002], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(modes.tile)
    .layout(modes.AddRMSNormTilingData, modes.KEYS)
    .kernel(kernel.describe_modes, keys=kernel.BUILT_KEYS)
    .cases(generate),
    impl_op_optiling(PROTOTYPE, "regbase", archs=[3510], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(regbase.tile)
    .layout(regbase.WholeRows, [regbase.WHOLE_ROWS])
    .layout(regbase.SlicedRows, [regbase.SLICED_ROWS])
    .kernel(kernel.describe_regbase)
    .cases(generate),
]
