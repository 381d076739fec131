"""TEG's accuracy on training-class episodes whose embeddings are rotated, shifted and blurred."""

from functools import partial

import torch
from torch import Tensor

from fsbench.methods.node.teg import TEG
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.measurement import Measurement
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import score
from fsbench.protocol.training import Training

# Both are multiples of an episode's spread: the root mean variance of its coordinates.
SHIFT = 1.0
NOISE_LEVELS = (0.0, 0.25, 0.5, 1.0, 2.0)


def equivariance(model: TEG, training: Training, count: int, seed: int) -> list[Measurement]:
    """Each episode's accuracy unmoved, and moved before or after the normalisation with noise.

    All models of one seed meet the same episodes and motions. The model is left in evaluation mode.
    """
    model.eval()
    labelled = training.episodes(count, rng=stream(seed, "equivariance"))
    moved = [(motion, noise) for motion in ("before", "after") for noise in NOISE_LEVELS]
    return [
        Measurement("equivariance", {"motion": motion, "noise": noise}, accuracy, episode)
        for motion, noise in [("none", 0.0), *moved]
        for episode, accuracy in enumerate(
            score(partial(moved_scores, model, motion, noise), labelled).accuracy.tolist()
        )
    ]


def moved_scores(model: TEG, motion: str, noise: float, episodes: Episodes) -> Tensor:
    x = model.graph_embedder(episodes.examples)  # [episodes, examples, width]
    if motion == "before":
        x = move(x, noise, episodes.seeds)
    x = model.normalize(x, episodes)
    if motion == "after":
        x = move(x, noise, episodes.seeds)
    return model.solve(x, episodes)


def move(x: Tensor, noise: float, seeds: Tensor) -> Tensor:
    """x Q + spread · (SHIFT · t + noise · ε), with Q orthogonal and t and ε standard normal.

    Each episode draws its own Q, t and ε from its seed.
    """
    _, examples, width = x.shape
    sizes = [width, 1, examples]
    draws = [stream(seed, "motion").normal(size=(sum(sizes), width)) for seed in seeds.tolist()]
    square, shift, blur = torch.stack([x.new_tensor(draw) for draw in draws]).split(sizes, dim=1)
    q, r = torch.linalg.qr(square)
    # With these signs, Q is uniform over all rotations and reflections.
    q = q * r.diagonal(dim1=1, dim2=2).sign()[:, None]
    spread = x.var(1, keepdim=True).mean(2, keepdim=True).sqrt()
    return x @ q + spread * (SHIFT * shift + noise * blur)
