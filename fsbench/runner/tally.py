"""How many of a command's runs or trials came to what."""

from dataclasses import dataclass, field


@dataclass
class Tally:
    done: int = 0
    already_done: int = 0
    diverged: int = 0  # trials only: a run that diverges has failed
    skipped: int = 0
    failed: int = 0
    lacking: list[str] = field(default_factory=list)  # datasets that are missing or damaged

    def count(self, status: str) -> None:
        setattr(self, status, getattr(self, status) + 1)

    def __str__(self) -> str:
        diverged = f"{self.diverged} diverged, " if self.diverged else ""
        sentences = [
            f"{self.done} done, {self.already_done} already done, {diverged}"
            f"{self.skipped} skipped, {self.failed} failed."
        ]
        if self.failed:
            sentences.append("`fsbench status` shows each failure.")
        if self.lacking:
            sentences.append(f"No data for {', '.join(self.lacking)}.")
        return " ".join(sentences)
