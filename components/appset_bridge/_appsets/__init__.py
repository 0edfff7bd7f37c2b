"""ApplicationSets: their models, and the compiler from our extensions to stock Argo CD.

The extensions, also called our forms, are the richer selectors and the clusterInfo generator.
"""
