"""Judging a tiling against the description of its kernel."""
