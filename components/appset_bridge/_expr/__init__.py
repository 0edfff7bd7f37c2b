"""Expressions, `.j2` templates and Helm's merge, over values that may be sensitive or unknown."""
