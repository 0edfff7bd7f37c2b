"""The appset-bridge command."""
