"""Generating cases, and searching them for failures."""
