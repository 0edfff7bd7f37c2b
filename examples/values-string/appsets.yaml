# Literal.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: alerts}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters:
        selector:
          matchExpressions:
            - {key: env, operator: In, valuesString: "prod, staging"}
      selector:
        matchExpressions:
          - {key: name, operator: NotIn, valuesString: "us, lab"}
  template:
    metadata: {name: "alerts-{{ .name }}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/apps", path: "alerts", targetRevision: main}
      destination: {server: "{{ .server }}", namespace: "alerts"}
---
# From a Terraform output.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: canary}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters:
        selector:
          matchExpressions:
            - {key: env, operator: In, valuesString: "${{ sources.rollout.outputs.canary_envs }}"}
      selector:
        matchExpressions:
          - {key: name, operator: NotIn, valuesString: "${{ sources.rollout.outputs.frozen }}"}
  template:
    metadata: {name: "canary-{{ .name }}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/apps", path: "canary", targetRevision: main}
      destination: {server: "{{ .server }}", namespace: "canary"}
---
# From each row of a matrix's first child.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: teams}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - matrix:
        generators:
          - list:
              elements:
                - {team: web, envs: "prod, staging", skip: us}
                - {team: data, envs: dev, skip: ""}
          - clusters:
              selector:
                matchExpressions:
                  - {key: env, operator: In, valuesString: "{{ .envs }}"}
            selector:
              matchExpressions:
                - {key: name, operator: NotIn, valuesString: "{{ .skip }}"}
  template:
    metadata: {name: "{{ .team }}-{{ .name }}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/apps", path: "{{ .team }}", targetRevision: main}
      destination: {server: "{{ .server }}", namespace: "{{ .team }}"}
