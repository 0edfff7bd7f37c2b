sources:
  rollout: {terraform: rollout.tfstate}

clusters:
  - forEach: {eu: prod, us: prod, stage: staging, lab: dev}
    name: ${{ each.key }}
    server: https://${{ each.key }}.example.com
    labels: {env: "${{ each.value }}"}

applicationSets: [appsets.yaml]
