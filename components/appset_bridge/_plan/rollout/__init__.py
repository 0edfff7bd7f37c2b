"""Which entries are held, the order in which the others change, and a run through that order."""
