sources:
  infra: {terraform: "s3://acme-terraform/infra.tfstate"}

clusters:
  - forEach: ${{ sources.infra.outputs.clusters }}
    name: ${{ each.key }}
    server: ${{ each.value.endpoint }}
    config:
      awsAuthConfig:
        clusterName: ${{ each.key }}
    labels:
      env: ${{ each.value.env }}

addons:
  podinfo:
    chart: {repo: "oci://ghcr.io/stefanprodan/charts/podinfo", version: 6.7.1}
    values: {replicaCount: 1}
    overrides:
      - select: env=prod
        values: {replicaCount: 3}
