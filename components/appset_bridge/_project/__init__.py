"""A project on disk: its files, its stack's configuration and its hub."""
