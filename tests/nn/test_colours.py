import numpy as np
import pytest

from fsbench.nn.graphs.colours import refined_colours
from tests.plain.graphs import plain_colours, random_graphs

GRAPHS = random_graphs(40)


@pytest.mark.parametrize("features", ["degree", "tags", "attributes"])
def test_colours_group_the_nodes_as_the_definition_does(features):
    start = {"degree": GRAPHS.degrees, "tags": GRAPHS.tags, "attributes": GRAPHS.attributes}
    expected = plain_colours(GRAPHS, start[features], rounds=3)
    for ours, theirs in zip(refined_colours(GRAPHS, features, 3), expected, strict=True):
        assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True)))
        assert np.bincount(ours).all()
