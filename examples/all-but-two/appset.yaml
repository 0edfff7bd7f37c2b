# All but the same two, in a set that also covers clusters which others register.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: dns-probe}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters:
        selector:
          matchLabels:
            argocd.argoproj.io/cluster-name: !c1
          notMatchLabels:  # or unMatchLabels, or ignoreLabels
            argocd.argoproj.io/cluster-name: c2
  template:
    metadata: {name: "dns-probe-{{ .name }}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/apps", path: "dns-probe", targetRevision: main}
      destination: {server: "{{ .server }}", namespace: "dns-probe"}
