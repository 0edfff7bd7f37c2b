"""The order in which a fleet wants its changes delivered: waves, dependencies and freezes."""
