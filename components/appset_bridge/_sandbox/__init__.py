"""A real Argo CD hub on loopback, for trying things out and for tests."""
