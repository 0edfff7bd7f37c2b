name: tested-fleet
runtime: python
