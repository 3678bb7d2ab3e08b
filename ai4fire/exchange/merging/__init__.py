"""Joining runs. Each module settles one kind of thing: items, systems, or paid calls."""
