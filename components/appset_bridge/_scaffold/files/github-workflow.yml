# Shows on each pull request which Applications it changes, in one comment for each stack,
# and fails when the guard would stop `pulumi up`. It needs no Pulumi backend and no hub.
#
# This job runs the pull request's own code. Keep its logins in the environment STACK-plan, such as
# dev-plan. If one reaches a hub, a cluster or a state with secrets, require reviewers there.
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
      - uses: ./.github/actions/appset-bridge-setup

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

      - name: Comment
        if: ${{ !cancelled() }}
        uses: ./.github/actions/appset-bridge-comment
        with:
          subject: plan
