"""What the user calls: sweep, compare, scan and conformance, with their reports."""
