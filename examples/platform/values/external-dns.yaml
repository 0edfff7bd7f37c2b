provider:
  name: aws
policy: upsert-only
