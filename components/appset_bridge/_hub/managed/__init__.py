"""What our provider does to a cluster, free of Pulumi. Property names are a stored format."""
