include: [addons/*.yaml]

sources:
  eks: {terraform: "terraform/${{ stack }}.tfstate"}

clusters:
  - forEach: ${{ sources.eks.outputs.clusters }}
    name: ${{ each.key }}
    server: ${{ each.value.endpoint }}
    config:
      bearerToken: ${{ sources.eks.outputs.tokens[each.key] }}
    labels: ${{ each.value.tags }}   # region, tier and ring
    info: ${{ each.value.facts }}    # subnets, IAM roles and tenants

manifestsChart: {repo: https://github.com/acme/platform, path: charts/manifests, version: main}

projects:
  platform-${{ stack }}:   # the stacks may share a hub, and an object has one owner
    sourceRepos: ["*"]
    destinations: [{server: "*", namespace: "*"}]
    clusterResourceWhitelist: [{group: "*", kind: "*"}]

defaults:
  project: platform-${{ stack }}
  syncOptions: [ServerSideApply=true]   # several charts have CRDs too large for an annotation
  rollout:
    waves:
      - {name: canary, select: ring=canary, soak: "${{ vars.soak }}"}
      - {name: rest, batch: 50%}
