config:
  appset-bridge:vars:
    env: dev
    replicas: 1
