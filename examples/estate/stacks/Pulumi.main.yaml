config:
  estate:vars:
    accounts:
      prod: {bucket: acme-prod-tfstate}
      staging: {bucket: acme-staging-tfstate}
    retired: []
