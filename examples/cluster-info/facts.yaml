# What another team keeps on the hub. Each key is a cluster's name and holds a YAML map.
apiVersion: v1
kind: ConfigMap
metadata: {name: trust-bundles, namespace: default}
data:
  eu: |
    bundle: |
      -----BEGIN CERTIFICATE-----
      a partner of eu
      -----END CERTIFICATE-----
  us: |
    bundle: |
      -----BEGIN CERTIFICATE-----
      a partner of us
      -----END CERTIFICATE-----
---
apiVersion: v1
kind: Secret
metadata: {name: issuers, namespace: default}
stringData:
  eu: |
    certificate: |
      -----BEGIN CERTIFICATE-----
      the issuer of eu
      -----END CERTIFICATE-----
    private_key: never-leaves-this-secret
