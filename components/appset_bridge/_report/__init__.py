"""Turn a comparison into a plan for reviewers, and format plans, status and rollout progress."""
