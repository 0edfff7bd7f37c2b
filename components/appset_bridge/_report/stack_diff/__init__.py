"""Compare two stacks, add-on by add-on."""
