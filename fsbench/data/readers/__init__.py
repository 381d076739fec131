"""One reader per file format. None of them unpickles anything."""
