"""Terraform state in, Argo CD cluster Secrets and ApplicationSets out."""
