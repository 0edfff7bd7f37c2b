addons:
  cert-manager:
    chart: {repo: https://charts.jetstack.io, name: cert-manager, version: "${{ vars.certManager }}"}
    values:
      replicaCount: ${{ vars.replicas }}
    overrides:
      - select: tier=edge
        values: {replicaCount: 1}

  external-dns:
    chart: {repo: https://kubernetes-sigs.github.io/external-dns, name: external-dns, version: 1.19.0}
    values:
      txtOwnerId: ${{ cluster.name }}
      domainFilters: ["${{ cluster.name }}.${{ sources.eks.outputs.domain }}"]
      serviceAccount:
        annotations:
          eks.amazonaws.com/role-arn: ${{ cluster.info.roles['external-dns'] }}

  ingress-nginx:
    chart: {repo: https://kubernetes.github.io/ingress-nginx, name: ingress-nginx, version: 4.13.3}
    values:
      controller:
        replicaCount: ${{ vars.replicas }}

  aws-load-balancer-controller:
    chart: {repo: https://aws.github.io/eks-charts, name: aws-load-balancer-controller, version: 1.14.0}
    namespace: kube-system
    values:
      clusterName: ${{ cluster.name }}
      region: ${{ cluster.labels.region }}
      vpcId: ${{ cluster.info.vpc }}
      serviceAccount:
        annotations:
          eks.amazonaws.com/role-arn: ${{ cluster.info.roles['load-balancer'] }}
    ignoreDifferences:
      - {kind: Secret, name: aws-load-balancer-tls, jsonPointers: [/data]}
