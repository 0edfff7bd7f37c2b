"""The formats of Terraform and OpenTofu state, read into marked values."""
