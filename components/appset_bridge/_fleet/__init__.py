"""Build a fleet file into the objects that are written to the hub and to its clusters."""
