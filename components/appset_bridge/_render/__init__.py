"""`plan --manifests`: fetch the sources of Applications, and render them as Argo CD would."""
