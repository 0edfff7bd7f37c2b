"""Checks on predicted Applications: that they will sync, hold nothing empty, and keep the rules."""
