"""Testing a trained model, batch by batch, so that memory does not grow with the episodes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fsbench.data.dataset import Dataset
from fsbench.protocol.episodes import LabelledEpisodes, episodes_hasher
from fsbench.protocol.scoring import Outcome, Predict, score
from fsbench.store.records import EpisodeRecord, PredictionRecord


class Evaluation(NamedTuple):
    episodes: list[EpisodeRecord]
    predictions: list[PredictionRecord]
    episodes_hash: str


def evaluated(
    predict: Predict,
    dataset: Dataset,
    batches: Iterable[LabelledEpisodes],
    run_id: str = "",
    predictions: bool = False,
) -> Evaluation:
    result = Evaluation([], [], "")
    with episodes_hasher() as hasher:
        for batch in batches:
            outcome, first = score(predict, batch), len(result.episodes)
            hasher.add(batch)
            result.episodes.extend(_episodes(run_id, first, dataset, batch, outcome))
            if predictions:
                result.predictions.extend(_predictions(run_id, first, dataset, batch, outcome))
        return result._replace(episodes_hash=hasher.hash())


def _episodes(
    run_id: str, first: int, dataset: Dataset, batch: LabelledEpisodes, outcome: Outcome
) -> Iterator[EpisodeRecord]:
    total = batch.answers.shape[1]
    names = {label: dataset.class_name(label) for label in batch.classes.unique().tolist()}
    columns = batch.classes, outcome.class_correct, outcome.class_total, outcome.macro_f1
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for episode, (classes, class_correct, class_total, macro_f1) in enumerate(rows, first):
        yield EpisodeRecord(
            run_id=run_id,
            episode=episode,
            correct=sum(class_correct),
            total=total,
            accuracy=sum(class_correct) / total,
            macro_f1=macro_f1,
            classes=[names[label] for label in classes],
            class_correct=class_correct,
            class_total=class_total,
        )


def _predictions(
    run_id: str, first: int, dataset: Dataset, batch: LabelledEpisodes, outcome: Outcome
) -> Iterator[PredictionRecord]:
    for index, classes in enumerate(batch.classes.tolist()):
        names = [dataset.class_name(label) for label in classes]
        ids = dataset.ids[batch.episodes.query[index].numpy()]
        columns = (
            part[index].tolist() for part in (batch.answers, outcome.predicted, outcome.scores)
        )
        for example, answer, predicted, scores in zip(ids, *columns, strict=True):
            yield PredictionRecord(
                run_id, first + index, example, names[answer], names[predicted], scores
            )
