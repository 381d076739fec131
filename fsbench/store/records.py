"""The rows that the runner hands to the store. `fsbench sql` says what each column means."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from fsbench.data.statistics import DatasetStatistics

Status = Literal["done", "failed", "skipped"]
# The start of `method_version` in runs whose predictions were made outside fsbench.
UNVERIFIED = "unverified"


@dataclass(kw_only=True)
class RunRecord:
    run_id: str
    group_id: str
    fit_id: str | None
    method: str
    method_version: str
    params: dict[str, Any]
    changed_params: dict[str, Any]
    transductive: bool
    control: bool
    uses_labels: bool
    dataset: str
    dataset_fingerprint: str
    train_dataset: str
    train_fingerprint: str
    generated: bool
    seed: int
    measures: tuple[str, ...]
    protocol_version: int
    versions: dict[str, str]
    status: Status
    error: str | None
    finished_at: datetime

    # Unless it only measures edges:
    way: int | None = None
    shot: int | None = None
    query: int | None = None
    test_episodes: int | None = None
    class_percent: float | None = None
    label_percent: float | None = None
    holdout: int | None = None
    split: int = 0
    inductive: bool = False
    train_way: int | None = None
    train_shot: int | None = None
    support_noise: float = 0.0
    query_imbalance: float = 0.0

    # If it was started:
    started_at: datetime | None = None
    device: str | None = None
    threads: int | None = None
    processor: str | None = None

    # If it is done:
    test_accuracy: float | None = None
    test_accuracy_std: float | None = None
    validation_accuracy: float | None = None
    kept_step: int | None = None
    available_classes: int | None = None
    available_labels: int | None = None
    train_seconds: float | None = None
    test_seconds: float | None = None
    peak_memory: int | None = None
    episodes_hash: str | None = None
    weights_hash: str | None = None
    restored: bool = False
    weight_count: int | None = None


@dataclass
class EpisodeRecord:
    run_id: str
    episode: int
    correct: int
    total: int
    accuracy: float
    macro_f1: float
    classes: list[str]
    class_correct: list[int]
    class_total: list[int]


@dataclass
class MeasurementRecord:
    run_id: str
    name: str
    setting: dict[str, str | float]
    value: float
    episode: int | None


@dataclass
class PredictionRecord:
    run_id: str
    episode: int
    example: str
    label: str
    predicted: str
    scores: list[float]


@dataclass
class CurveRecord:
    fit_id: str
    step: int
    name: str
    value: float


@dataclass
class EmbeddingRecord:
    fit_id: str
    example: str
    label: str
    vector: list[float]


@dataclass(kw_only=True)
class SuiteRecord:
    suite: str
    description: str
    methods: list[str]
    datasets: list[str]
    invoked_at: datetime


@dataclass(kw_only=True)
class SuiteOriginRecord:
    """The store settles `suite`, `place` and `sequence` as it takes the invocation in."""

    suite: str
    name: str
    place: str
    file: str | None
    shipped: bool
    imported: bool = False
    sequence: int = 0


@dataclass(kw_only=True)
class SuiteCellRecord:
    suite: str
    label: str
    group_id: str
    entry: str
    swept: dict[str, Any]
    title: str
    control: bool
    dataset: str
    dataset_fingerprint: str
    way: int | None
    shot: int | None
    class_percent: float | None
    label_percent: float | None
    split: int
    entry_position: int
    sweep_position: int
    dataset_position: int
    entry_listed: bool
    dataset_listed: bool
    invoked_at: datetime
    trials: int | None
    exhaustive: bool
    tuned_params: dict[str, Any] | None
    inductive: bool
    test_way: int | None
    test_shot: int | None
    test_dataset: str | None
    test_fingerprint: str | None
    support_noise: float
    query_imbalance: float


@dataclass
class SuiteRunRecord:
    suite: str
    label: str
    run_id: str
    group_id: str


@dataclass(kw_only=True)
class DatasetRecord(DatasetStatistics):
    loaded_at: datetime


@dataclass(kw_only=True)
class TrialRecord:
    trial_id: str
    entry: str
    method: str
    method_version: str
    dataset: str
    way: int
    shot: int
    class_percent: float
    label_percent: float
    split: int
    inductive: bool
    seed: int
    trial: int
    params: dict[str, Any]
    changed_params: dict[str, Any]
    status: Status | Literal["diverged"]
    validation_accuracy: float | None
    kept_step: int | None
    seconds: float | None
    error: str | None
    processor: str | None
    finished_at: datetime


@dataclass(kw_only=True)
class StudyRecord:
    entry: str
    dataset: str
    way: int
    shot: int
    class_percent: float
    label_percent: float
    split: int
    holdout: int
    inductive: bool
    title: str
    dataset_title: str
    generated: bool
    fingerprint: str
    held_out: int
    fixed: dict[str, Any]
    space: dict[str, Any]  # a range is a dictionary
    trial_ids: list[str]
    exhaustive: bool
    position: int


@dataclass(kw_only=True)
class Batch:
    """Rows by table, which are stored together or not at all, and the weights that they name."""

    runs: list[RunRecord] = field(default_factory=list)
    episodes: list[EpisodeRecord] = field(default_factory=list)
    measurements: list[MeasurementRecord] = field(default_factory=list)
    predictions: list[PredictionRecord] = field(default_factory=list)
    curves: list[CurveRecord] = field(default_factory=list)
    embeddings: list[EmbeddingRecord] = field(default_factory=list)
    suites: list[SuiteRecord] = field(default_factory=list)
    suite_origins: list[SuiteOriginRecord] = field(default_factory=list)
    suite_cells: list[SuiteCellRecord] = field(default_factory=list)
    suite_runs: list[SuiteRunRecord] = field(default_factory=list)
    datasets: list[DatasetRecord] = field(default_factory=list)
    trials: list[TrialRecord] = field(default_factory=list)
    studies: list[StudyRecord] = field(default_factory=list)
    weights: dict[str, bytes] = field(default_factory=dict)  # safetensors files, by fit id
    warnings: list[str] = field(default_factory=list)  # for the command to print, and not stored

    @property
    def tables(self) -> dict[str, list[Any]]:
        others = "weights", "warnings"
        return {name: rows for name, rows in vars(self).items() if rows and name not in others}
