name: stored
runtime: python
