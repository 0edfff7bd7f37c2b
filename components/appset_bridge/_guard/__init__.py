"""The rules that decide whether a change may be written."""
