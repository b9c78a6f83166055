"""Choosing the patterns of a search, with the help of the tiler and the kernel."""
