import os

import pytest
import torch
from hypothesis import settings

from fsbench.data.catalogue import CATALOGUE

os.environ["FSBENCH_OFFLINE"] = "1"
os.environ.pop("FSBENCH_DB", None)
torch.set_num_threads(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["FSBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_dataset():
    """Loads a built-in dataset once, or skips the test if its files are not on disk."""
    loaded = {}

    def load(name):
        if not CATALOGUE[name].on_disk:
            pytest.skip(f"{name} is not in FSBENCH_DATA")
        if name not in loaded:
            loaded[name] = CATALOGUE[name].load()
        return loaded[name]

    return load
