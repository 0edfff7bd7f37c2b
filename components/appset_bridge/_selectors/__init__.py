"""Label selectors: their forms, their matching, and their plain Kubernetes equivalents."""
