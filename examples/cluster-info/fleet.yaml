clusters:
  - forEach: [eu, us]
    name: ${{ each.value }}
    server: https://${{ each.value }}.example.com
    labels: {env: prod}
    info:
      root_ca: |
        -----BEGIN CERTIFICATE-----
        the root of ${{ each.value }}
        -----END CERTIFICATE-----

applicationSets: [appsets.yaml]
