"""Named datasets, before they are loaded."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from fsbench.data.dataset import Counts, Dataset, Task
from fsbench.data.download import MOST_LISTED, RemoteFile, fetch
from fsbench.errors import DataError, UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    title: str
    task: Task
    credit: str
    build: Callable[..., Dataset]  # takes the path of each file
    files: tuple[RemoteFile, ...] = ()
    expected: Counts | None = None
    generated: bool = False
    own: bool = False  # whether a suite's [data] table defines it
    no_labels: tuple[str, ...] | None = None  # the labels that mean none, if its table says
    edges_only: "Source | None" = None  # the same graph from fewer files, without its features
    text_model: Callable[[], str] | None = None  # gives its key, if it has one

    @property
    def on_disk(self) -> bool:
        return all(file.path.exists() for file in self.files)

    def load(self) -> Dataset:
        """Read the dataset, downloading what is missing.

        A file whose checksum differs is accepted, with a warning, if the counts are right.
        """
        fetch(self.name, self.files)
        paths = [file.path for file in self.files]
        differing = [str(file.path) for file in self.files if not file.matches_checksum()]
        if not differing:
            return self.build(*paths)
        altered = ", ".join(differing[:MOST_LISTED])
        if more := differing[MOST_LISTED:]:
            altered += f" and {len(more)} more"
        advice = f"Replace {altered}, or delete it so that it is downloaded again."
        try:
            dataset = self.build(*paths)
        except UserError as error:
            raise DataError(f"{self.name} is damaged. {error} {advice}") from error
        if dataset.counts != self.expected:
            raise DataError(
                f"{self.name} fails its checksum, and holds {dataset.counts} "
                f"where {self.expected} are expected. {advice}"
            )
        log.warning(f"{altered} differs from the published file, but has the expected counts.")
        return dataset
