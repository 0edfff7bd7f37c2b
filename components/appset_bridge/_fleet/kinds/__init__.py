"""Turn each kind of add-on into the sources and settings of an Application."""
