"""ApplicationSets: their models, and the compiler from our forms to stock Argo CD."""
