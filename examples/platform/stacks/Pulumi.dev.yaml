config:
  platform:vars:
    replicas: 1
    certManager: v1.19.1
    alerting: false
