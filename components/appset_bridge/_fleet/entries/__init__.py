"""Entries, and how they travel to Argo CD. No other package knows their text."""
