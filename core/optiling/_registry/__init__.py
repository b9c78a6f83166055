"""Hook specs, registration, discovery and dispatch."""
