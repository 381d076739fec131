"""The training loop, and the inner loops that adapt to an episode."""
