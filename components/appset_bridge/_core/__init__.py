"""Values, problems, YAML and names: what every other layer builds on."""
