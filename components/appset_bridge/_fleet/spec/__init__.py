"""The models of a fleet file: its keys, their types and their documentation."""
