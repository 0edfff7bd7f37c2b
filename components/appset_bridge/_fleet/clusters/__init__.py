"""Evaluate a fleet's clusters, registered or discovered."""
