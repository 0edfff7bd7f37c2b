"""One module for each place where Terraform keeps state. None writes or locks."""
