"""The results database: its schema, and writing and reading it safely."""
