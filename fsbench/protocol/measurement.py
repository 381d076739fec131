"""A figure of a run other than a test accuracy."""

from typing import NamedTuple


class Measurement(NamedTuple):
    name: str
    setting: dict[str, str | float]  # what tells it from the run's others of that name
    value: float
    episode: int | None = None  # if it was taken on one of several training-class episodes
