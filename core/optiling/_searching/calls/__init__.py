"""Patterns of legal calls: what one is, and how settings, examples and names give one."""
