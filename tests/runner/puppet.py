"""A method that files in the working folder can hold up or kill."""

import os
import signal
import time
from pathlib import Path

import torch

import fsbench


class Puppet(fsbench.NodeMethod):
    name = "puppet"
    control = True

    class Params(fsbench.Parameters):
        part: str = "plain"

    def fit(self, graph, training):
        part = self.params.part
        print("noise from a method")
        with Path("started").open("a") as log:
            log.write(f"{part} {os.getpid()}\n")
        while Path(f"hold-{part}").exists():
            time.sleep(0.02)
        if part == "doomed" or (part == "unlucky" and Path("started").read_text().count(part) == 1):
            os.kill(os.getpid(), signal.SIGKILL)
        self.scores = torch.randn(len(graph), training.way)
        training.log("loss", self.scores[0, 0])

    def embed_examples(self, ids):
        return self.scores[ids]

    def predict(self, episodes):
        return self.scores[episodes.query]
