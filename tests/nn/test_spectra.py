from itertools import combinations

import numpy as np
from numpy.testing import assert_allclose

from fsbench.nn.graphs.spectra import laplacian_spectra, medoid, wasserstein_distances
from tests.plain.graphs import dense_graphs, random_graphs

GRAPHS = random_graphs(40, largest=14)


def plain_distance(left, right):
    return np.square(left.repeat(len(right)) - right.repeat(len(left))).mean()


def test_spectra_are_those_of_the_whole_laplacians():
    for spectrum, adjacency in zip(laplacian_spectra(GRAPHS), dense_graphs(GRAPHS), strict=True):
        scale = np.diag([degree**-0.5 if degree else 0 for degree in adjacency.sum(1)])
        laplacian = np.eye(len(adjacency)) - scale @ adjacency @ scale
        assert_allclose(spectrum, np.linalg.eigvalsh(laplacian), atol=1e-5)


def test_distances_are_exact_between_spectra_of_different_lengths():
    spectra = laplacian_spectra(GRAPHS)
    expected = [plain_distance(*pair) for pair in combinations(spectra, 2)]
    assert_allclose(wasserstein_distances(spectra), expected, atol=1e-12)


def test_medoid_has_the_least_summed_distance():
    spectra = laplacian_spectra(GRAPHS)
    expected = min(spectra, key=lambda one: sum(plain_distance(one, other) for other in spectra))
    assert_allclose(medoid(spectra), expected)
