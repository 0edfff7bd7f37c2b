# Stored stacks were deployed from this file. Add to it, but change nothing that is here.
shards: 2
sources:
  infra: {terraform: infra.tfstate}
clusters:
  - name: hub
    server: https://kubernetes.default.svc
    labels: {env: prod}
    info: {zones: [a, b]}
  - name: arn:aws:eks:eu-west-1:012345678901:cluster/edge
    server: ${{ sources.infra.outputs.endpoint }}
    config: {bearerToken: "${{ sources.infra.outputs.token }}"}
    labels: {env: prod}
    info: {zones: [c]}
  - discover: owner=them
    labels: {env: test}
projects:
  apps:
    sourceRepos: ["*"]
    destinations: [{server: "*", namespace: "*"}]
repositories:
  charts: {url: "https://charts.example.com", type: helm, username: reader, password: made-up}
defaults:
  chart: {repo: "https://charts.example.com", version: 1.0.0}
addons:
  web:
    chart: {name: web}
    project: apps
    values: {host: "${{ cluster.nameNormalized }}.example.com"}
    overrides:
      - {select: env=test, version: 2.0.0}
  shop:
    chart: {name: shop}
    select: argocd.argoproj.io/cluster-name=hub
    restartOnRotation: true
    secrets:
      database: {password: "${{ sources.infra.outputs.token }}"}
  legacy:
    chart: {name: legacy}
    select: env=test
    inlineSensitive: true
    values: {password: "${{ sources.infra.outputs.token }}"}
  in-git:
    chart: {name: in-git}
    valuesRepo: {url: "https://git.example.com/infra.git", revision: main, path: infra}
    valuesFiles: [in-git.yaml]
    values: {cluster: "${{ cluster.nameNormalized }}"}
applicationSets:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: zones}
    spec:
      goTemplate: true
      generators:
        - clusterInfo: {select: env=prod}
      template:
        metadata: {name: "zones-{{ .nameNormalized }}"}
        spec:
          project: default
          source:
            repoURL: https://git.example.com/apps
            path: zones
            helm: {values: "zones: {{ .zones }}"}
          destination: {server: "{{ .server }}", namespace: zones}
