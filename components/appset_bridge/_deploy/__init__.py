"""Read the hub, and carry a schedule out on it."""
