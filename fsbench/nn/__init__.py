"""Encoders, heads and training loops that several methods share."""
