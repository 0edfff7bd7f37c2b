"""What each resource of our Pulumi provider does to a cluster, without importing Pulumi.

The property names are stored in Pulumi's state, so they must not change.
"""
