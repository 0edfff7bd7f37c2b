# From each cluster's own info.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: root}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusterInfo: {select: env=prod}
  template:
    metadata: {name: "root-{{ .name }}"}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/apps
        path: root
        helm:
          valuesObject: {pem: "{{ .root_ca }}"}
      destination: {server: "{{ .server }}", namespace: pki}
---
# From a ConfigMap.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: trust}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusterInfo: {select: env=prod, configMap: default/trust-bundles}
  template:
    metadata: {name: "trust-{{ .name }}"}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/apps
        path: trust
        helm:
          valuesObject: {pem: "{{ .bundle }}"}
      destination: {server: "{{ .server }}", namespace: pki}
---
# From a Secret, of which only the listed keys are copied.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: issuer}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusterInfo:
        select: argocd.argoproj.io/cluster-name=eu
        secret: default/issuers
        nonsensitive: [certificate]
  template:
    metadata: {name: "issuer-{{ .name }}"}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/apps
        path: issuer
        helm:
          valuesObject: {pem: "{{ .certificate }}"}
      destination: {server: "{{ .server }}", namespace: pki}
