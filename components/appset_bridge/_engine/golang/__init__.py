"""The parts of Go whose behaviour shows in Applications: types, fmt, JSON, YAML and mergo."""
