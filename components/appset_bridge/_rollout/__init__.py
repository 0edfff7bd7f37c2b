"""The order of a rollout, its state machine and the text of its progress."""
