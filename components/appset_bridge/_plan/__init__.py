"""Work out what a change does to the hub's Applications, and whether it may be deployed."""
