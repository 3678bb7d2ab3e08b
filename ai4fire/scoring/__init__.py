"""Replies -> answers -> estimates. Everything here works offline, from a run's items and attempts."""
