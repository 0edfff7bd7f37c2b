# Fails when the hub differs from main, or an Application is not ready. It changes nothing.
#
# The environment STACK-read, such as dev-read, holds the secret HUB_READ_KUBECONFIG: the text of a
# kubeconfig that can only read the hub. Limit that environment to the branch main, because the hub
# holds every cluster's credentials.
#% if python
# It also holds Pulumi's login, as the deploy's environment does, to preview the program.
#% endif
name: appset-bridge drift

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    environment:
      name: ${{ matrix.stack }}-read
      deployment: false
    defaults:
      run:
        shell: bash # which fails when the first command of a pipe does
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/appset-bridge-setup
        with:
          kubeconfig: ${{ secrets.HUB_READ_KUBECONFIG }}
#% if python
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi
#% endif

      - name: Drift
#% if python
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
#% endif
        run: |
          appset-bridge plan -s "$STACK"<%= program %> --live --detailed-exitcode -o markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Status
        if: ${{ !cancelled() }}
#% if python
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
#% endif
        run: |
          appset-bridge status -s "$STACK"<%= program %> --wait --timeout 5m -o markdown | tee -a "$GITHUB_STEP_SUMMARY"
