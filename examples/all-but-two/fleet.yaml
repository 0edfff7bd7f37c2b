clusters:
  - forEach: ${{ range(1, 101) }}
    name: c${{ each.value }}
    server: https://c${{ each.value }}.k.home.net

addons:
  # On all clusters but two.
  external-dns:
    chart: &external-dns
      repo: https://kubernetes-sigs.github.io/external-dns
      name: external-dns
      version: 1.19.0
    exclude: [c1, c2]
    values:
      domainFilters: ["${{ cluster.name }}.k.home.net"]

  # On all clusters, with another value on two.
  internal-dns:
    chart: *external-dns
    values:
      domainFilters: ["${{ cluster.name }}.k.home.net"]
    overrides:
      - clusters: [c1, c2]
        values: {domainFilters: [k.home.net]}

applicationSets: [appset.yaml]
