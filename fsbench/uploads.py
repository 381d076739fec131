"""Moving arrays to a device. On a GPU each copy costs more than a small product does."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

ALIGNMENT = 64  # bytes, as CUDA's libraries like their inputs


def uploaded(arrays: Sequence[np.ndarray | Tensor], device: torch.device | str) -> list[Tensor]:
    """From the host, in one copy that waits for no queued work."""
    tensors = [torch.as_tensor(array) for array in arrays]
    if torch.device(device).type == "cpu" or not all(tensor.is_cpu for tensor in tensors):
        return [tensor.to(device) for tensor in tensors]
    sizes = [-(-tensor.nbytes // ALIGNMENT) * ALIGNMENT for tensor in tensors]

    def parts(memory: Tensor) -> list[Tensor]:
        return [
            part[: tensor.nbytes].view(tensor.dtype).view(tensor.shape)
            for part, tensor in zip(memory.split(sizes), tensors, strict=True)
        ]

    packed = torch.empty(sum(sizes), dtype=torch.uint8, device="cpu")
    for part, tensor in zip(parts(packed), tensors, strict=True):
        part.copy_(tensor)
    # Through `data`, autograd does not take an edit of one part for an edit of all.
    return [part.data for part in parts(packed.to(device, non_blocking=True))]
