"""Datasets: containers, the catalogue, readers, downloads and generators."""
