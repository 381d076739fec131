"""Executing one fit and its evaluations, and scheduling many."""
