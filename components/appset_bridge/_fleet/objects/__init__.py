"""The Kubernetes objects that a fleet owns on the hub."""
