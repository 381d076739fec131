"""Large matrix products on a CPU, by way of oneDNN.

torch gives products to MKL, which runs at half speed on AMD processors, and convolutions to
oneDNN, which does not. oneDNN spends a millisecond or two on each shape that is new to it.

`benchmarks/workarounds.py` finds at most 14% on a whole run, and nothing on Intel, which is short
of the 15% that a workaround must gain. Deleting it changes the rounding, and so the stored runs, of
every method with a GIN. It is to go when their versions next rise.
"""

import torch.nn.functional as F
from torch import Tensor

FEWEST_MULTIPLICATIONS = 2**26  # below which a new shape costs more than oneDNN saves
SIZES_PER_DOUBLING = 32


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x Wᵀ + b, from [rows, inputs] and [outputs, inputs] to [rows, outputs]."""
    if not x.is_cpu or len(x) * weight.numel() < FEWEST_MULTIPLICATIONS:
        return F.linear(x, weight, bias)
    image = x.contiguous()[None, None].permute(0, 3, 1, 2)  # a line of pixels, one per row
    # Dilation does nothing to a 1 × 1 kernel, but without it torch would hand this to MKL too.
    result = F.conv2d(image, weight[..., None, None], bias, dilation=2)
    return result.permute(0, 2, 3, 1).flatten(0, 2)


def common_size(rows: int) -> int:
    """`rows`, rounded up by at most 3%, so that the same few shapes recur."""
    unit = 1 << max(0, rows.bit_length() - SIZES_PER_DOUBLING.bit_length())
    return rows + -rows % unit
