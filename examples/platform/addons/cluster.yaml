addons:
  karpenter:
    chart: {repo: oci://public.ecr.aws/karpenter, name: karpenter, version: 1.8.1}
    namespace: kube-system
    select: tier=core
    values:
      settings:
        clusterName: ${{ cluster.name }}
        clusterEndpoint: ${{ cluster.server }}
      serviceAccount:
        annotations:
          eks.amazonaws.com/role-arn: ${{ cluster.info.roles.karpenter }}

  metrics-server:
    chart: {repo: https://kubernetes-sigs.github.io/metrics-server, name: metrics-server, version: 3.13.0}
    namespace: kube-system

  external-secrets:
    chart: {repo: https://charts.external-secrets.io, name: external-secrets, version: 0.20.2}
    values:
      serviceAccount:
        annotations:
          eks.amazonaws.com/role-arn: ${{ cluster.info.roles['external-secrets'] }}

  monitoring:
    chart: {repo: https://prometheus-community.github.io/helm-charts, name: kube-prometheus-stack, version: 78.2.1}
    select: tier=core
    syncPolicy:
      automated: {selfHeal: true}
      syncOptions: [CreateNamespace=true, ServerSideApply=true]   # its CRDs are too large for an annotation
    values:
      alertmanager:
        enabled: ${{ vars.alerting }}
      prometheus:
        prometheusSpec:
          externalLabels: {cluster: "${{ cluster.name }}"}
