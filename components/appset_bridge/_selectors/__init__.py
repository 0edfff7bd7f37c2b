"""One selector type: its forms, its matching, and its plain Kubernetes equivalents."""
