"""Graph classification, one method to a file."""
