config:
  platform:vars:
    replicas: 3
    certManager: v1.18.2
    alerting: true
