"""Sparse products and fused steps."""
