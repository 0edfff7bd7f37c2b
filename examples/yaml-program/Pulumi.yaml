name: yaml-program
runtime: yaml

config:
  server: {type: string}
  caData: {type: string}
  token: {type: string, secret: true}

resources:
  database:
    type: appset-bridge:TerraformState
    properties:
      address: database.tfstate

  fleet:
    type: appset-bridge:Fleet
    properties:
      clusters:
        - name: edge
          server: ${server}
          config:
            bearerToken: ${token}
            tlsClientConfig:
              caData: ${caData}
      addons:
        shop:
          chart: {repo: "https://charts.example.com", name: shop, version: "1.10"}
          values:
            # Pulumi YAML reads $$ as $, so the expression reaches the fleet.
            title: Shop on $${{ cluster.name }}
            database:
              host: ${database.nonsensitiveOutputs.host}
              port: ${database.nonsensitiveOutputs.port}
              existingSecret: database
          secrets:
            database:
              password: ${database.outputs.password}

outputs:
  applications: ${fleet.applications}
