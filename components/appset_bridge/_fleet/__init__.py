"""From a fleet file to the objects that land on the hub."""
