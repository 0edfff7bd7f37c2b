"""The components that a program declares."""
