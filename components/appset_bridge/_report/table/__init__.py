"""The table that leads a plan."""
