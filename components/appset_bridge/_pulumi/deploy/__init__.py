"""From a component's arguments to Pulumi resources: check first, then register."""
