"""Naive torch-geometric implementations that the fast code is checked and timed against."""
