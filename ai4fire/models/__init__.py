"""Talking to models: the two transports, prices, the tool loop and the simulated model."""
