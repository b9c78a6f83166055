"""SoftmaxV2: softmax along one axis, by the first of five tilers that does not decline."""

from optiling import impl_op_optiling

from . import columns, kernel, records, rows
from .problem import PROTOTYPE, generate, prepare

_TEMPLATES = (
    ("short_rows", 50, rows.short, records.SHORT_ROWS, kernel.short_rows),
    ("whole_rows", 100, rows.whole, records.WHOLE_ROWS, kernel.whole_rows),
    ("sliced_rows", 200, rows.sliced, records.SLICED_ROWS, kernel.sliced_rows),
    ("whole_columns", 300, columns.whole, records.WHOLE_COLUMNS, kernel.whole_columns),
    ("sliced_columns", 400, columns.sliced, records.SLICED_COLUMNS, kernel.sliced_columns),
)

tilers = [
    impl_op_optiling(
        PROTOTYPE, name, priority=priority, archs=[3510], source="ops-nn/activation/softmax_v2"
    )
    .tiling_parse(prepare)
    .tiling(tile)
    .layout(records.LAYOUTS[key], [key])
    .kernel(describe)
    .cases(generate)
    for name, priority, tile, key, describe in _TEMPLATES
]
