# yaml-language-server: $schema=fleet.schema.json
# The stacks share this file. They differ in `vars`, under stacks/.

#% if python
# __main__.py gives the inputs.
clusters:
  - forEach: ${{ inputs.clusters }}
#% else
sources:
  # The sample is made up. Name your own state: a file, a Terraform directory or a URL (s3://…).
  infra: {terraform: "sample/${{ vars.env }}.tfstate"}

clusters:
  - forEach: ${{ sources.infra.outputs.clusters }}
#% endif
    name: ${{ each.key }}
    server: ${{ each.value.endpoint }}
    config:
      bearerToken: ${{ <%= "each.value.token" if python else "sources.infra.outputs.cluster_tokens[each.key]" %> }}
    labels:
      env: ${{ vars.env }}
      region: ${{ each.value.region }}

# For an add-on's `manifests` and `externalSecrets`, give the URL of this repository:
# manifestsChart: {repo: https://github.com/OWNER/NAME, path: charts/manifests, version: main}

addons:
  podinfo:
    chart: {repo: oci://ghcr.io/stefanprodan/charts, name: podinfo, version: 6.9.2}
    select: env in (dev,prod)
    valuesFiles: [values/podinfo.yaml]
    values:
      replicaCount: ${{ vars.replicas }}
      ui:
        message: Hello from ${{ cluster.name }}.${{ <%= "inputs" if python else "sources.infra.outputs" %>.domain }}
