"""The calls that a project ships: its tiling unit tests, its TTK files and its dtype rows."""
