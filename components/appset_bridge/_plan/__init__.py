"""What a change does to Applications, and whether it may."""
