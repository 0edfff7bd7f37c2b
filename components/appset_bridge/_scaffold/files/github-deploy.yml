# Deploys main, stack after stack. Each starts only when the one before it is ready.
name: appset-bridge deploy

on:
  push:
    branches: [main]
  workflow_dispatch:
  # Terraform's pipeline calls one of these after an apply, so that a new cluster gets its add-ons
  # with no commit here: the first from this repository, and the second from another.
  workflow_call:
  repository_dispatch:
    types: [terraform-applied]

permissions:
  contents: read

concurrency:
  group: appset-bridge-deploy
  cancel-in-progress: false

jobs:
  dev:
    uses: ./.github/workflows/appset-bridge-up.yml
    with: {stack: dev}
    secrets: inherit
  prod:
    needs: dev
    uses: ./.github/workflows/appset-bridge-up.yml
    with: {stack: prod}
    secrets: inherit
