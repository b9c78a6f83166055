"""The kernel case files of TTK, CANN's operator test kit."""
