# Shows on each pull request which Applications it changes, in one comment for each stack,
#% if python
# and fails when the guard would stop `pulumi up`. It previews the program, and reads the hub.
#
# This job runs the pull request's own code, which can read the stack's secrets and every cluster's
# credentials. So require reviewers in the environment STACK-plan, such as dev-plan, which holds:
#   HUB_READ_KUBECONFIG  a secret: the text of a kubeconfig that can only read the hub
#   PULUMI_ACCESS_TOKEN  a secret; or the variable PULUMI_BACKEND_URL and the secret
#                        PULUMI_CONFIG_PASSPHRASE
#% else
# and fails when the guard would stop `pulumi up`. It needs no Pulumi backend and no hub.
#
# This job runs the pull request's own code. Keep its logins in the environment STACK-plan, such as
# dev-plan. If one reaches a hub, a cluster or a state with secrets, require reviewers there.
#% endif
name: appset-bridge

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: appset-bridge-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    environment:
      name: ${{ matrix.stack }}-plan
      deployment: false
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v5 # what earlier pushes rendered. It holds no secret
        with:
          path: ~/.cache/appset-bridge/renderings
          key: appset-bridge-plan-${{ matrix.stack }}-${{ github.sha }}
          restore-keys: appset-bridge-plan-${{ matrix.stack }}-
      - uses: ./.github/actions/appset-bridge-setup
#% if python
        with:
          kubeconfig: ${{ secrets.HUB_READ_KUBECONFIG }}
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi

      - name: Plan
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: appset-bridge plan -s "$STACK" --program --manifests -o markdown > "$RUNNER_TEMP/plan.md"
#% else

      - name: Plan
        run: |
          # The checkout is the pull request merged into its base, which may have moved since.
          git branch --force "$GITHUB_BASE_REF" HEAD^1
          code=0
          appset-bridge plan -s "$STACK" --base "$GITHUB_BASE_REF" --manifests -o markdown \
            > "$RUNNER_TEMP/plan.md" 2> "$RUNNER_TEMP/plan.log" || code=$?
          cat "$RUNNER_TEMP/plan.log" >&2
          # An output that this change adds or renames is in no state yet. The Terraform job plans it all.
          if [ "$code" = 1 ] && grep -qF 'error[unknown-output]' "$RUNNER_TEMP/plan.log" &&
            ! git diff --quiet "$GITHUB_BASE_REF" HEAD -- terraform; then
            echo "Stack $STACK reads new Terraform outputs: see the comment on Terraform's plan." > "$RUNNER_TEMP/plan.md"
            code=0
          fi
          exit "$code"
#% endif

      - name: Comment
        if: ${{ !cancelled() }}
        uses: ./.github/actions/appset-bridge-comment
        with:
          subject: plan
