"""AddRmsNorm: x = x1 + x2, and y is x normalised over its last axes and scaled by gamma.

InplaceAddRmsNorm stores y over x1, and x over x2.
"""

from optiling import impl_op_optiling

from . import kernel, modes, regbase, regbase_kernel
from .variants import IN_PLACE, PRE, PROTOTYPE, generate, generate_in_place, prepare

SOURCE = "ops-nn/norm/add_rms_norm"

tilers = [
    impl_op_optiling(PROTOTYPE, "modes", archs=[2201, 2002], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(modes.tile)
    .layout(modes.AddRMSNormTilingData, modes.KEYS)
    .kernel(kernel.describe, keys=kernel.BUILT_KEYS)
    .cases(generate),
    impl_op_optiling(PROTOTYPE, "regbase", archs=[3510], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(regbase.tile)
    .layout(regbase.WholeRows, [regbase.WHOLE_ROWS])
    .layout(regbase.SlicedRows, [regbase.SLICED_ROWS])
    .kernel(regbase_kernel.describe)
    .cases(generate),
]

in_place_tiler = (
    impl_op_optiling(
        IN_PLACE, "modes", archs=[2201, 2002], source="ops-nn/norm/inplace_add_rms_norm"
    )
    .tiling_parse(prepare)
    .tiling(modes.tile)
    .layout(modes.AddRMSNormTilingData, [key for key in modes.KEYS if key < PRE])
    .kernel(kernel.describe_in_place)
    .cases(generate_in_place)
)
