"""The run file: one SQLite database with the items, every request and reply, and the comparators' answers."""
