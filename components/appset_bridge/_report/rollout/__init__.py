"""The order of a run in a plan, and its progress and outcome in the log."""
