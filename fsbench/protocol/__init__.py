"""The rules that every method is measured under. See docs/protocol.md."""
