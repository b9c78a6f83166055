"""The host side of a project: its prototypes, inference and tilers."""
