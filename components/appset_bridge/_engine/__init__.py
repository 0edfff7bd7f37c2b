"""Predicts the Applications that Argo CD makes from an ApplicationSet, with no cluster."""
