"""What `plan --manifests` gives to Helm and Kustomize, and what it makes of their output."""
