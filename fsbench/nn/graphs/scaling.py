"""Scaling each node's features, which every node method offers."""

from typing import Literal, get_args

from scipy import sparse

from fsbench.nn.ops.sparse import unit_rows

Scaling = Literal["none", "l1", "l2"]
SCALINGS = get_args(Scaling)


def scaled(features: sparse.csr_array, scaling: Scaling) -> sparse.csr_array:
    """As stored, or with each row divided by its L1 or L2 norm."""
    return features if scaling == "none" else unit_rows(features, norm=1 if scaling == "l1" else 2)
