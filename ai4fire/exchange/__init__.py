"""Getting results in and out: the AI4Fire release, outside predictions, exports."""
