"""Features from a sentence-transformers model. Its vectors are computed once, and cached."""

import importlib.util
import multiprocessing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pooch
from scipy import sparse

from fsbench.data.cache import cached
from fsbench.data.dataset import Dataset
from fsbench.data.download import offline
from fsbench.data.graphs import Graph, canonical
from fsbench.errors import UserError
from fsbench.hashing import digest


class TextModel(NamedTuple):
    name: str  # on the hub, or "" for a folder
    revision: str  # its commit, or a hash of the folder's files
    folder: Path | None = None


def embedded(dataset: Dataset, kept: sparse.csr_array, model_name: str, folder: Path) -> Dataset:
    """With the features `kept`, and then its texts' vectors. A model's path is from `folder`."""
    graph, texts = dataset.inputs, dataset.texts
    assert isinstance(graph, Graph)
    assert texts is not None
    model = _find(model_name, folder)
    key = digest(list(texts), model.name, model.revision)
    [vectors] = cached(key, "text-vectors", lambda: [_encode(model, list(texts))])
    dense = np.hstack([kept.toarray(), vectors]) if kept.shape[1] else vectors
    rest = Graph(graph.adjacency, canonical(kept))
    return replace(
        dataset,
        inputs=replace(graph, features=canonical(dense)),
        inputs_hash=digest(rest.fingerprint, key),
        features_are_text=not kept.shape[1],
    )


def model_key(name: str, folder: Path) -> str:
    """The same for the same model, however it is named. Nothing is encoded."""
    model = _find(name, folder)
    return digest(model.name, model.revision)


def _find(name: str, folder: Path) -> TextModel:
    if not importlib.util.find_spec("sentence_transformers"):
        raise UserError(
            "`text_model` needs sentence-transformers. Install the extra fsbench[text]."
        )
    if name.strip() and (own := folder / Path(name).expanduser()).is_dir():
        paths = (path.relative_to(own) for path in own.rglob("*") if path.is_file())
        visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
        checksums = {path.as_posix(): pooch.file_hash(own / path) for path in visible}
        return TextModel("", digest(checksums), own)

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name = name if "/" in name else f"sentence-transformers/{name}"  # as that library reads it
    try:
        # The revision that is on disk comes first, so that the hub's next one renews no run.
        file = try_to_load_from_cache(name, "config.json")
        if not isinstance(file, str):
            file = hf_hub_download(name, "config.json", local_files_only=offline())
    except Exception as error:
        raise _unavailable(name, error) from error
    return TextModel(name, Path(file).parent.name)


def _encode(model: TextModel, texts: list[str]) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    try:
        encoder = SentenceTransformer(
            str(model.folder or model.name),
            revision=None if model.folder else model.revision,
            local_files_only=offline(),
            # A worker must leave the GPU to its runs.
            device="cpu" if multiprocessing.parent_process() else None,
        )
    except Exception as error:
        raise _unavailable(str(model.folder or model.name), error) from error
    return np.asarray(encoder.encode(texts, show_progress_bar=True), np.float32)


def _unavailable(name: str, error: Exception) -> UserError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    if offline() and not Path(name).is_dir():
        cause = "it is not on disk, and FSBENCH_OFFLINE forbids downloads"
    return UserError(
        f"The text model {name} cannot be loaded: {cause}. Check its name and the network, or "
        "give a folder that holds it as `text_model`."
    )
