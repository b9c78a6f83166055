"""Translating a Python tiler to C++: what is known is evaluated, and the rest is written out."""
