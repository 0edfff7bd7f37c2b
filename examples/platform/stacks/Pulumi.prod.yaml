config:
  platform:vars:
    replicas: 3
    certManager: v1.18.2
    policies: v3.0.0
    soak: 10m
