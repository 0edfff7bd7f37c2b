"""Fetch what a fleet reads: Terraform states, Pulumi stacks, Secrets and ConfigMaps."""
