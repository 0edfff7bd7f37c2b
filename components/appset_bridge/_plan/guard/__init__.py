"""The checks that decide whether a change may be written."""
