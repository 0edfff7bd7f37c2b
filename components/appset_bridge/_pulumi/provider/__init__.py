"""The package's own resource provider, which serves any number of clusters from one process."""
