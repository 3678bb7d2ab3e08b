"""The statistics and plots that the checks share."""
