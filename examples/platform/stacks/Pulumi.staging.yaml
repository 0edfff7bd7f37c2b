config:
  platform:vars:
    replicas: 2
    certManager: v1.19.1
    policies: v4.0.0
    soak: 2m
