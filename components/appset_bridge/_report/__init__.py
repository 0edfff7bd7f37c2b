"""A plan: what a comparison means to a reviewer, as data and as text. Pure."""
