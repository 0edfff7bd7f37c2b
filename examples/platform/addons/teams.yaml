addons:
  policies:
    kustomize: {repo: https://github.com/acme/platform, path: policies, version: "${{ vars.policies }}"}
    namespace: kube-system
    rollout: {pin: true}   # dev follows a branch, and its later waves get the commit that the canary proved

  tenant:
    forEach: ${{ cluster.info.tenants }}
    namespace: ${{ each.key }}
    dependsOn: [policies]
    manifests: [../manifests/tenant.yaml]
