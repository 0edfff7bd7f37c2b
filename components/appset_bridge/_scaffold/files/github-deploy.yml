# Deploys main's head, stack after stack. Each starts only when the one before it is ready.
name: appset-bridge deploy

on:
  push:
    branches: [main]
  schedule: # moves on what waits for a soak, a window or another stack
    - cron: "47 * * * *"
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
  # The commit that started this run may be old by now. Every stack gets the one that this finds.
  head:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      commit: ${{ steps.main.outputs.commit }}
    steps:
      - id: main
        uses: actions/checkout@v7
        with:
          ref: refs/heads/main
          persist-credentials: false
  dev:
    needs: head
    uses: ./.github/workflows/appset-bridge-up.yml
    with:
      stack: dev
      commit: ${{ needs.head.outputs.commit }}
    secrets: inherit
  prod:
    needs: [head, dev]
    uses: ./.github/workflows/appset-bridge-up.yml
    with:
      stack: prod
      commit: ${{ needs.head.outputs.commit }}
    secrets: inherit
