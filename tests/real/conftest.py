"""Offers the ``workspace`` fixture, which runs the command in the test's own process."""

from support.plans import workspace

__all__ = ["workspace"]
