config:
  appset-bridge:vars:
    env: prod
    replicas: 2
