"""What is computed from a graph and needs no weights."""
