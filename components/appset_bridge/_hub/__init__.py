"""Reads and writes Kubernetes clusters."""
