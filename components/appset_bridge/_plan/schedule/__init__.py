"""The order in which one `pulumi up` writes and deletes objects, as a list of stages."""
