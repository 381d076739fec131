"""Asking a method for scores or embeddings. These are functions, which no method can override."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from fsbench.errors import UserError
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.scoring import Predict

if TYPE_CHECKING:
    from fsbench.methods.base import Method

EXAMPLES_PER_BATCH = 1000


def ids_device(model: "Method") -> torch.device:
    return torch.device("cpu") if model.ids_on_host else model.device


def predictor(model: "Method") -> Predict:
    """The model's `predict`, in evaluation mode and on its device. It may edit what it gets."""

    def predict(episodes: Episodes) -> Tensor:
        with _evaluating(model):
            return model.predict(episodes.clone().to(ids_device(model)))

    return predict


def too_many_classes(method: "type[Method]", trained: int, asked: int) -> str | None:
    """Why it cannot score so many classes, if it cannot."""
    if asked <= trained or not method.way_limited:
        return None
    name = getattr(method, "name", method.__name__)
    return f"{name} has outputs for {trained} classes, and cannot score {asked}"


def has_embeddings(method: "type[Method]") -> bool:
    return callable(getattr(method, "embed_examples", None))


def no_embeddings(name: str) -> str:
    return f"{name} has no embeddings. A method offers them by defining `embed_examples(ids)`."


def embeddings(model: "Method", examples: np.ndarray) -> np.ndarray:
    """[examples, width], in float32."""
    if not has_embeddings(type(model)):
        raise UserError(no_embeddings(type(model).__name__))
    embed: Any = model.embed_examples
    batches = []
    for ids in torch.tensor(examples).split(EXAMPLES_PER_BATCH):
        with _evaluating(model):
            vectors = torch.as_tensor(embed(ids.to(ids_device(model)))).detach()
        if vectors.ndim != 2 or len(vectors) != len(ids) or not vectors.numel():
            raise UserError(
                f"embed_examples returned the shape {list(vectors.shape)} for {len(ids)} ids. "
                "Return [ids, width]."
            )
        batches.append(vectors.to("cpu", torch.float32, copy=True))
    return torch.cat(batches).numpy()


def weight_count(model: nn.Module) -> int:
    return sum(weight.numel() for weight in model.parameters() if not is_lazy(weight))


@contextmanager
def weights_kept(model: nn.Module) -> Iterator[None]:
    """Undo what `predict` does to the weights, so that no evaluation reaches the next."""
    tensors = [t for t in (*model.parameters(), *model.buffers()) if not is_lazy(t)]
    copies = [tensor.detach().clone() for tensor in tensors]
    try:
        yield
    finally:
        for tensor, copy in zip(tensors, copies, strict=True):
            if tensor.layout == torch.strided and not torch.equal(tensor, copy):
                tensor.data = copy


@contextmanager
def _evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode without gradients. Each module then returns to the mode that it had."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    if model.training:  # the method has an `eval` or a `train` of its own, for another purpose
        nn.Module.train(model, False)
    try:
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes.items():
            module.training = mode
