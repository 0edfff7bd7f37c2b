addons:
  cert-manager:
    chart: {repo: https://charts.jetstack.io, name: cert-manager, version: "${{ vars.certManager }}"}
    values:
      crds: {enabled: true}
      replicaCount: ${{ vars.replicas if cluster.labels.tier == 'core' else 1 }}
    manifests:
      - apiVersion: cert-manager.io/v1
        kind: ClusterIssuer
        metadata: {name: letsencrypt}
        spec:
          acme:
            server: https://acme-v02.api.letsencrypt.org/directory
            privateKeySecretRef: {name: letsencrypt}
            solvers: [{http01: {ingress: {ingressClassName: istio}}}]

  external-secrets:
    chart: {repo: https://charts.external-secrets.io, name: external-secrets, version: 0.20.2}
    values:
      serviceAccount:
        annotations: {eks.amazonaws.com/role-arn: "${{ cluster.info.roles.secrets }}"}
    manifests:
      - apiVersion: external-secrets.io/v1
        kind: ClusterSecretStore
        metadata: {name: aws}
        spec:
          provider:
            aws: {service: SecretsManager, region: "${{ cluster.labels.region }}"}

  karpenter-crd:
    chart: {repo: oci://public.ecr.aws/karpenter, name: karpenter-crd, version: &karpenter 1.8.1}
    namespace: kube-system
    select: tier=core

  karpenter:
    chart: {repo: oci://public.ecr.aws/karpenter, name: karpenter, version: *karpenter}
    helm: {skipCrds: true}
    namespace: kube-system
    select: tier=core
    dependsOn: [karpenter-crd]
    values:
      settings: {clusterName: "${{ cluster.name }}"}
      serviceAccount:
        annotations: {eks.amazonaws.com/role-arn: "${{ cluster.info.roles.karpenter }}"}
    manifests: [../manifests/node-pool.yaml]

  monitoring:
    chart: {repo: https://prometheus-community.github.io/helm-charts, name: kube-prometheus-stack, version: 78.2.1}
    select: tier=core
    dependsOn: [external-secrets]
    valuesFiles: [../values/monitoring.yaml]
    values:
      grafana: {admin: {existingSecret: grafana}}
      prometheus:
        prometheusSpec:
          externalLabels: {cluster: "${{ cluster.name }}"}
    externalSecrets:
      grafana: {store: ClusterSecretStore/aws, dataFrom: "${{ stack }}/grafana"}
