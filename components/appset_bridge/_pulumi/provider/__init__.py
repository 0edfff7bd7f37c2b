"""Our own small provider: one process, for any number of clusters."""
