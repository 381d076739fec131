"""Graphs' Laplacian spectra, compared as distributions on the line."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

from fsbench.data.cache import cached
from fsbench.data.graphs import GraphSet
from fsbench.nn.graphs.colours import number_rows


def laplacian_spectra(graphs: GraphSet) -> list[np.ndarray]:
    """Each graph's eigenvalues of I − D^(−1/2) A D^(−1/2), ascending and to five decimals."""

    def compute() -> list[np.ndarray]:
        bounds = pairwise(graphs.offsets)
        return [np.concatenate([_spectrum(graphs.adjacency[a:b, a:b]) for a, b in bounds])]

    (eigenvalues,) = cached(graphs, "spectra", compute)
    return np.split(eigenvalues, graphs.offsets[1:-1])


def _spectrum(adjacency: sparse.csr_array) -> np.ndarray:
    # Of nodes with the same neighbours, such as a hub's leaves, all but one only add an
    # eigenvalue 1. Merging them shrinks a problem whose cost is cubic.
    _, nodes, copies = np.unique(number_rows(adjacency), return_index=True, return_counts=True)
    merged = adjacency[nodes]
    scale = np.sqrt(copies / np.maximum(np.diff(merged.indptr), 1))
    eigenvalues = np.ones(adjacency.shape[0])
    eigenvalues[: len(nodes)] -= np.linalg.eigvalsh(
        scale[:, None] * merged[:, nodes].toarray() * scale
    )
    return np.sort(eigenvalues).round(5)


def wasserstein_distances(spectra: list[np.ndarray]) -> np.ndarray:
    """∫ (F⁻¹(u) − G⁻¹(u))² du for each pair, in SciPy's condensed form."""
    return pdist(list(map(_quantile_vector(spectra), spectra)), "sqeuclidean")


def medoid(spectra: list[np.ndarray]) -> np.ndarray:
    """The spectrum with the least summed distance to all, which is the one nearest their mean."""
    vector = _quantile_vector(spectra)
    mean = sum(map(vector, spectra)) / len(spectra)
    return min(spectra, key=lambda spectrum: np.square(vector(spectrum) - mean).sum())


def _quantile_vector(spectra: list[np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """A map of these spectra to vectors whose squared distances are the integrals, exactly."""
    sizes = {len(spectrum) for spectrum in spectra}
    jumps = np.unique(np.concatenate([np.arange(size + 1) / size for size in sizes]))
    middles, root_widths = (jumps[1:] + jumps[:-1]) / 2, np.sqrt(np.diff(jumps))
    return lambda spectrum: spectrum[(middles * len(spectrum)).astype(int)] * root_widths
