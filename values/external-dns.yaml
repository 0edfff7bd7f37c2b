baseDomain: example.com
policy: upsert-only
