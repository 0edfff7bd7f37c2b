"""Plan a rollout: which entries are held, in what order the rest change, and its state machine."""
