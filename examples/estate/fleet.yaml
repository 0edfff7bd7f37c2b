sources:
  eks:
    forEach: ${{ vars.accounts }}
    terraform: s3://${{ each.value.bucket }}/*/eks/terraform.tfstate   # keys such as prod/eu
    backend: {profile: "${{ each.key }}"}
    requires: [cluster_endpoint]
    onUnreadable: hold

clusters:
  - forEach: ${{ sources.eks }}
    where: ${{ each.key not in vars.retired }}
    name: ${{ each.key | replace('/', '-') }}
    server: ${{ each.value.outputs.cluster_endpoint }}
    kubeVersion: ${{ each.value.outputs.cluster_version }}
    labels: {env: "${{ each.key.split('/')[0] }}"}
    config:
      bearerToken: ${{ each.value.outputs.argocd_token }}
      tlsClientConfig: {caData: "${{ each.value.outputs.cluster_certificate_authority_data }}"}
    info:
      dnsRole: ${{ each.value.outputs.dns_role_arn }}

addons:
  external-dns:
    chart: {repo: "https://kubernetes-sigs.github.io/external-dns", name: external-dns, version: 1.19.0}
    values:
      txtOwnerId: ${{ cluster.name }}
      serviceAccount:
        annotations: {eks.amazonaws.com/role-arn: "${{ cluster.info.dnsRole }}"}

externalApplicationSets: []
