# The stacks dev and prod share this file. They differ in `vars`, under stacks/.
include: [addons/*.yaml]

sources:
  infra: {terraform: "terraform/${{ vars.env }}.tfstate"}

clusters:
  - forEach: ${{ sources.infra.outputs.clusters }}
    name: ${{ each.key }}
    server: ${{ each.value.endpoint }}
    config:
      bearerToken: ${{ sources.infra.outputs.cluster_tokens[each.key] }}
      tlsClientConfig: {caData: "${{ each.value.ca_data }}"}
    labels:
      env: ${{ vars.env }}
      tier: ${{ each.value.tier }}
    info:
      region: ${{ each.value.region }}
      nodes: ${{ each.value.nodes }}
