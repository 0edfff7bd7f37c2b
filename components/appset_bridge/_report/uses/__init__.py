"""Find what reads an output or a var."""
