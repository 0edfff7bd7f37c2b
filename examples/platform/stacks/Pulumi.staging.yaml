config:
  platform:vars:
    replicas: 2
    certManager: v1.19.1
    alerting: true
