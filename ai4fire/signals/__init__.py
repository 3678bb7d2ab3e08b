"""Monotonic and map evaluation: pure functions on arrays."""
