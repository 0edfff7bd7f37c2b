addons:
  podinfo:
    chart: {repo: oci://ghcr.io/stefanprodan/charts, name: podinfo, version: 6.9.2}
    values:
      replicaCount: ${{ [vars.replicas, cluster.info.nodes] | min }}
      ui: {message: "${{ sources.infra.outputs.greeting }}"}
      rootCa: ${{ sources.infra.outputs.root_ca }}
