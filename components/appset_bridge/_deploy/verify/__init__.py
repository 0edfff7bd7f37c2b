"""Carry out the checks of `verify`: queries to Prometheus, and commands."""
