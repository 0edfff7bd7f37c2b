"""`--program`: get the fleet from a preview of the Pulumi program."""
