"""Writes repositories: a new one, or one that describes a live hub."""
