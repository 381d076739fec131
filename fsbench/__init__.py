"""A benchmark for few-shot node and graph classification."""
