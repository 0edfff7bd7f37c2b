addons:
  policies:
    kustomize: {repo: https://github.com/acme/platform, path: policies, version: "${{ vars.policies }}"}
    namespace: kube-system

  tenant:
    forEach: ${{ cluster.info.tenants }}
    namespace: ${{ each.key }}
    dependsOn: [policies]
    manifests: [../manifests/tenant.yaml]
