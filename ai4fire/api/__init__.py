"""The Python twins of the commands, one file per group: the only place that chains the steps."""
