"""Executing one run, and scheduling many."""
