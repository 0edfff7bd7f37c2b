"""The Pulumi components. No other layer imports Pulumi."""
