"""Experiments whose results are not test accuracies."""
