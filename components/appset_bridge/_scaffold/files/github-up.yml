# Deploys one stack, and waits until its Applications are ready. The deploy workflow calls this for
# each stack. Run it by hand to deploy one out of turn.
#
# The environment with the stack's name holds these. Limit it to the branch main.
#   HUB_KUBECONFIG       a secret: the text of the deployer's kubeconfig
#   PULUMI_ACCESS_TOKEN  a secret; or the variable PULUMI_BACKEND_URL and the secret
#                        PULUMI_CONFIG_PASSPHRASE
name: appset-bridge up

on:
  workflow_call:
    inputs:
      stack: {type: string, required: true}
      commit: {type: string, required: false} # by default, main's head
  workflow_dispatch:
    inputs:
      stack: {type: environment, required: true, description: The stack}

permissions:
  contents: read

jobs:
  up:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 180 # a rollout's soaks count
    environment: ${{ inputs.stack }}
    concurrency:
      group: appset-bridge-up-${{ inputs.stack }}
      cancel-in-progress: false
    env:
      STACK: ${{ inputs.stack }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ inputs.commit || 'refs/heads/main' }}
          fetch-depth: 0
          persist-credentials: false

      # A rerun of only the failed jobs keeps the commit that the first attempt chose.
      - name: Refuse to rerun an old commit
        if: github.run_attempt > 1
        run: |
          if [ "$(git rev-parse HEAD)" != "$(git rev-parse origin/main)" ]; then
            echo "::error::main has moved on from this commit. Re-run all jobs to deploy its head."
            exit 1
          fi

      - uses: ./.github/actions/appset-bridge-setup
        with:
          kubeconfig: ${{ secrets.HUB_KUBECONFIG }}
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi

      - name: Deploy
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        # A cancel signals only the step's own process. As that, Pulumi stops and frees its lock.
        run: exec pulumi up --stack "$STACK" --yes --skip-preview --non-interactive

      - name: Wait until the Applications are ready
#% if python
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
#% endif
        shell: bash # which fails when the first command of a pipe does
        run: appset-bridge status -s "$STACK"<%= program %> --wait -o markdown | tee -a "$GITHUB_STEP_SUMMARY"
