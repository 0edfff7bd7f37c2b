# The last of the three runs in store_stack.py, which halts. Stored stacks were deployed from this
# folder, so change nothing in it. A word such as __REPO__ stands for an address of the sandbox.
shards: 2
sources:
  infra: {terraform: infra.tfstate}
clusters:
  - name: a
    server: https://127.0.0.1:__PORT_A__
    config: &login
      bearerToken: ${{ sources.infra.outputs.token }}
      tlsClientConfig: {caData: "${{ sources.infra.outputs.ca }}"}
    labels: {env: staging}
  - {name: b, server: "https://127.0.0.1:__PORT_B__", config: *login, labels: {env: prod}, info: {zones: [x, z]}}
  - {name: c, server: "https://127.0.0.1:__PORT_C__", config: *login, labels: {env: prod}, info: {zones: [w]}}
  - name: arn:aws:eks:eu-west-1:012345678901:cluster/edge
    server: ${{ sources.infra.outputs.endpoint }}
    config: *login
    access: {kubeconfig: access.kubeconfig}
    labels: {env: edge}
  - discover: owner=them
    labels: {env: test}
projects:
  apps:
    sourceRepos: ["*"]
    destinations: [{server: "*", namespace: "*"}]
    clusterResourceWhitelist: [{group: "", kind: Namespace}]
repositories:
  charts: {url: "https://charts.example.com", type: helm, username: reader, password: made-up}
freeze:
  - {clusters: [c], addons: [shop], reason: INC-42}
defaults:
  chart: {repo: __REPO__, path: chart, version: 1.0.0}
  namespace: ${{ cluster.nameNormalized }}
addons:
  dns:  # has failed on a, so its set holds old and new entries
    chart: {version: 2.0.0}
    select: env in (staging, prod)
    values: {health: Degraded}
    rollout:
      timeout: 20s
      waves: [{name: canary, select: env=staging}, {name: prod}]
  mesh:  # has not started
    chart: {version: 2.0.0}
    select: env=staging
    dependsOn: [dns]
  cache:  # has failed with nothing left to write, so only the set's annotation tells
    chart: {version: 2.0.0}
    select: env=staging
    values: {health: Degraded}
    rollout: {timeout: 20s}
  web:  # is held on b and c
    chart: {version: 2.0.0}
    select: env in (staging, prod)
    project: apps
    rollout:
      until: canary
      waves: [{name: canary, select: env=staging}, {name: prod}]
  shop:  # is frozen on c, with the old password
    chart: {version: 2.0.0}
    select: env in (prod, edge)
    restartOnRotation: true
    secrets:
      database: {password: "${{ sources.infra.outputs.rotated }}"}
  legacy:
    select: env=test
    inlineSensitive: true
    values: {data: {password: "${{ sources.infra.outputs.password }}"}}
  in-git:
    select: env=test
    valuesRepo: {url: __REPO__, revision: 1.0.0, path: chart}
    valuesFiles: [values.yaml]
    values: {data: {cluster: "${{ cluster.name }}"}}
  big:  # does not fit in one set
    values: {filler: "${{ (cluster.nameNormalized[-1] ~ cluster.labels.env[0]) * 106000 }}"}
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
            repoURL: __REPO__
            path: chart
            targetRevision: 1.0.0
            helm: {values: "data: {zones: '{{ .zones }}'}"}
          destination: {server: "{{ .server }}", namespace: "{{ .nameNormalized }}"}
          syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
