# A fleet with every kind of add-on, and the keys for rollouts and checks. Tests edit each value.
name: prod
namespace: argocd
wait: 5m
strict: false
ignoreWarnings: [login-plugin]
allowDelete: [old-*]
allowEmpty: [sources.infra.outputs.none]
adopt: [Secret/cluster-a]
handOver: [gone]
argocd: {version: 3.4.3}
manifestsChart: {repo: "https://git.test/infra", path: charts/manifests, version: main}
sources:
  infra: {terraform: s.tfstate}
clusters:
  - name: a
    server: https://a.test
    config: {bearerToken: "${{ sources.infra.outputs.token }}"}
    labels: {ring: canary}
    info: {tenants: [red, blue]}
    namespaces: [web, shop, crds, policies]
    clusterResources: true
    kubeVersion: "1.33"
    apiVersions: [monitoring.coreos.com/v1]
  - {name: b, server: "https://b.test", info: {tenants: [red]}}
projects:
  platform:
    sourceRepos: ["*"]
    destinations: [{server: "*", namespace: "*"}]
    clusterResourceWhitelist: [{group: "*", kind: "*"}]
    syncWindows: [{kind: allow, schedule: "0 1 * * *", duration: 1h, applications: ["*"]}]
    roles: [{name: ci, policies: ["p, proj:platform:ci, applications, get, platform/*, allow"]}]
    orphanedResources: {warn: true}
applicationSets:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: own, annotations: {note: text}}
    spec:
      generators: [{list: {elements: [{name: own}]}}]
      template:
        metadata: {name: "{{name}}"}
        spec:
          project: platform
          destination: {name: b, namespace: own}
          source: {repoURL: "https://git.test/own", path: ., helm: {valuesObject: {key: 1}}}
repositories:
  charts: {url: "https://charts.test", username: ci, password: "${{ sources.infra.outputs.token }}"}
freeze:
  - {clusters: [b], addons: [policies], reason: INC-1}
  - {select: ring=none}
rules:
  - name: pinned
    select: ring=canary
    require: ${{ application.spec.source.targetRevision != 'HEAD' }}
    message: pin a version
    severity: warning
defaults:
  project: platform
  syncOptions: [ServerSideApply=true]
  rollout:
    waves:
      - {name: canary, select: ring=canary, soak: 1m}
      - {name: rest, clusters: ["*"], batch: 50%, maxFailures: 1}
    timeout: 10m
    onFailure: rollback
    until: rest
addons:
  crds:
    directory: {repo: "https://git.test/crds", path: ".", version: v1, recurse: true}
    destinationByName: true
    revisionHistoryLimit: 3
    info: [{name: team, value: platform}]
  policies:
    kustomize:
      repo: https://git.test/policies
      path: base
      version: v3
      images: [app=app:1]
      replicas: [{name: app, count: 2}]
      patches: [{patch: "[]", target: {kind: Deployment}}]
    syncPolicy: {automated: {prune: true}, retry: {limit: 2, backoff: {duration: 5s}}}
    ignoreDifferences: [{kind: Deployment, jsonPointers: [/spec/replicas]}]
    ignoreApplicationDifferences: [{jsonPointers: [/spec/syncPolicy]}]
    preservedFields: {annotations: [example.com/incident]}
  web:
    chart: {repo: "https://charts.test", name: web, version: 1.0.0}
    helm: {skipCrds: true, parameters: [{name: level, value: debug}]}
    dependsOn: [crds]
    values: {replicas: 2}
    secrets: {db: {password: "${{ sources.infra.outputs.token }}"}}
    sources: [{repoURL: "https://git.test/more", path: more, helm: {valuesObject: {key: 1}}}]
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: web, annotations: {note: text}}
        data: {cluster: "${{ cluster.name }}"}
    externalSecrets:
      app:
        store: ClusterSecretStore/aws
        data: {dsn: {key: prod/db, property: dsn}}
        dataFrom: [prod/app]
        refreshInterval: 1h
    overrides: [{clusters: [b], version: 1.1.0, syncOptions: [Replace=true]}]
  shop:
    forEach: ${{ cluster.info.tenants }}
    chart: {repo: "https://charts.test", name: shop, version: 4.0.0}
    applicationName: ${{ each.key }}-${{ cluster.name }}
    releaseName: ${{ each.key }}
    labels: {tenant: "${{ each.key }}"}
    spec: {newerField: true}
