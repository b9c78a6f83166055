"""Cases and results as files."""
