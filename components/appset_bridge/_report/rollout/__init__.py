"""Describe a rollout: its order in a plan, and its progress and outcome in the log."""
