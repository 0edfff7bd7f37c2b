name: appset-bridge
description: A fleet of three clusters, read from Terraform state. `./dev demo` deploys it.
runtime: python
stackConfigDir: stacks
