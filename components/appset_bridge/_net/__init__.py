"""HTTP, TLS and retries, for Kubernetes and for every other server that we read."""
