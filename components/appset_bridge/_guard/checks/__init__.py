"""Check predicted Applications for sync errors, empty values and breaches of the fleet's rules."""
