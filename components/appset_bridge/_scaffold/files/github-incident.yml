# Run this by hand to stop a rollout, roll an add-on back, or resume. It needs only HUB_KUBECONFIG of
# the stack's environment, and has no concurrency group, so it never waits for a deploy.
name: appset-bridge incident

on:
  workflow_dispatch:
    inputs:
      stack: {type: environment, required: true, description: The stack}
      command: {type: choice, options: [stop, rollback, resume], description: What to do}
      addons: {type: string, description: "Add-ons, with spaces between. None means all. A rollback takes one"}
      reason: {type: string, description: Shown with the hold}

permissions:
  contents: read

jobs:
  incident:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment:
      name: ${{ inputs.stack }}
      deployment: false
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/appset-bridge-setup
        with:
          kubeconfig: ${{ secrets.HUB_KUBECONFIG }}

      - name: Run the command
        env:
          STACK: ${{ inputs.stack }}
          COMMAND: ${{ inputs.command }}
          ADDONS: ${{ inputs.addons }}
          REASON: ${{ inputs.reason }}
        shell: bash
        run: |
          read -ra addons <<< "$ADDONS"
          options=(--stack="$STACK")
          [ "$COMMAND" = resume ] || options+=(--reason="$REASON")
          appset-bridge "$COMMAND" "${options[@]}" ${addons[0]+--} "${addons[@]}"
