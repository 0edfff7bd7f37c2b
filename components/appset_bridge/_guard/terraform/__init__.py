"""The checks on a Terraform plan, and on the cloud identities that states hold."""
