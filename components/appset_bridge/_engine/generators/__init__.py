"""Generators turn their settings into rows of template parameters."""
