"""Node classification, one method to a file."""
