"""The search itself: drawing cases, trying them, steering and shrinking."""
