"""Networks that turn nodes or graphs into vectors."""
