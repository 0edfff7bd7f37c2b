config:
  platform:vars:
    replicas: 1
    certManager: v1.19.1
    policies: main
    soak: 0s
