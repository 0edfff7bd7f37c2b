addons:
  external-dns:
    chart: {repo: https://kubernetes-sigs.github.io/external-dns, name: external-dns, version: 1.19.0}
    select: tier=core
    valuesFiles: [../values/external-dns.yaml]
    values:
      domainFilters: ["${{ cluster.name }}.${{ values.baseDomain }}"]
      accountId: ${{ sources.infra.outputs.account_id }}
      privateZone: ${{ sources.infra.outputs.private_dns }}
      region: ${{ cluster.info.region }}
