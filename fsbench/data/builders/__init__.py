"""Datasets that fsbench builds from public sources. Each file holds one recipe."""
