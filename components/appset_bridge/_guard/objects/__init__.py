"""The rules on the objects that a fleet puts on one cluster, before and after a change."""
