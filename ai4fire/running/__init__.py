"""Manifest -> items -> what remains to ask -> stored replies."""
