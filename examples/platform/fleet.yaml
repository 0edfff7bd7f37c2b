include: [addons/*.yaml]

sources:
  eks: {terraform: "terraform/${{ stack }}.tfstate"}

clusters:
  - forEach: ${{ sources.eks.outputs.clusters }}
    name: ${{ each.key }}
    server: ${{ each.value.endpoint }}
    config:
      bearerToken: ${{ sources.eks.outputs.tokens[each.key] }}
    labels:
      region: ${{ each.value.region }}
      tier: ${{ each.value.tier }}
    info:
      vpc: ${{ each.value.vpc_id }}
      roles: ${{ each.value.roles }}

projects:
  platform-${{ stack }}:   # the stacks may share a hub, and an object has one owner
    sourceRepos: ["*"]
    destinations: [{server: "*", namespace: "*"}]
    clusterResourceWhitelist: [{group: "*", kind: "*"}]

defaults:
  project: platform-${{ stack }}
  valuesFiles:
    - {path: "values/${{ addon.name }}.yaml", optional: true}
