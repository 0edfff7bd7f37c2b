"""Prepare the input of Helm and Kustomize for `plan --manifests`, and compare their output."""
