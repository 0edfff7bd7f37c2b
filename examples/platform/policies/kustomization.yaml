resources: [no-latest-tag.yaml]
