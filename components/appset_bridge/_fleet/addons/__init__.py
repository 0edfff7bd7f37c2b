"""Evaluate a fleet's add-ons for each cluster."""
