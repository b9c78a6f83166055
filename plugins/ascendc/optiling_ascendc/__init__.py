"""Builds unmodified Ascend C projects with the host's C++ compiler, and loads them."""
