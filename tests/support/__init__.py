"""Shared pieces of the tests: loopback servers and generated runs."""
