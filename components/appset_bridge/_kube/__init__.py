"""A Kubernetes client and its logins. Nothing here knows about fleets."""
