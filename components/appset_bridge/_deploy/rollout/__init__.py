"""Carry a rollout out on the hub: write entries step by step, and watch their Applications."""
