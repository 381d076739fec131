"""One builder per kind of table."""
