"""An Argo CD Application, predicted or live, and whether it is ready."""
