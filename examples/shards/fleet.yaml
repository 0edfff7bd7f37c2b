shards: 4  # going to 5 moves only the clusters that the fifth takes

clusters:
  - forEach: ${{ range(1, 41) }}
    name: store-${{ each.value }}
    server: https://store-${{ each.value }}.example.com

addons:
  podinfo:
    chart: {repo: https://stefanprodan.github.io/podinfo, name: podinfo, version: 6.9.0}
