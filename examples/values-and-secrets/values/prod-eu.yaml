# Only prod-eu gets this. A cluster without a file of its own gets billing.yaml alone.
workersPerNode: 2
