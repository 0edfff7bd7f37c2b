sources:
  infra: {terraform: infra.tfstate}
  payments: {secret: platform/payments}

clusters:
  - forEach: ${{ sources.infra.outputs.clusters }}
    name: ${{ each.key }}
    server: ${{ each.value.endpoint }}
    config:
      bearerToken: ${{ sources.infra.outputs.tokens[each.key] }}
      tlsClientConfig: {caData: "${{ each.value.ca_data }}"}
    info:
      nodes: ${{ each.value.nodes }}

addons:
  billing:
    chart:
      repo: ${{ vars.chartRepo | default('https://git.example.com/acme/infra.git') }}
      path: chart
      version: main
    valuesFiles:
      - values/billing.yaml
      - {path: "values/${{ cluster.name }}.yaml", optional: true}
    values:
      host: billing.${{ cluster.name }}.${{ values.baseDomain }}
      workers: ${{ values.workersPerNode * cluster.info.nodes }}
      accountId: ${{ sources.infra.outputs.account_id }}
      merchant: ${{ sources.payments.data.merchant | nonsensitive }}
      existingSecret: billing
    secrets:
      billing:
        dsn: postgres://billing:${{ sources.infra.outputs.db_password }}@db.internal/billing
        apiKey: ${{ sources.payments.data.apiKey }}
    restartOnRotation: true
