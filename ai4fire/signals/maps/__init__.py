"""Whole-map evaluation of a fire danger index: `day` reduces one map to a tally, `scores` pools the tallies."""
