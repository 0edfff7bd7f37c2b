name: python-outputs
runtime: python
