"""Typed models of an ApplicationSet manifest."""
