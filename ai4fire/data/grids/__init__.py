"""Daily maps, fires and masks, lined up on one grid and read a few days at a time. Needs the `maps` extra."""
