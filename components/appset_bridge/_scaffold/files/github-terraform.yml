# Shows on each pull request that changes the Terraform configuration which Applications it would
# change once it is applied. It expects the configuration in terraform/, and a workspace for each stack.
#
# This job runs the pull request's own code. Keep Terraform's logins in the environment
# STACK-terraform, such as dev-terraform, and require reviewers there.
name: appset-bridge terraform

on:
  pull_request:
    paths: ["terraform/**"]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: appset-bridge-terraform-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    environment:
      name: ${{ matrix.stack }}-terraform
      deployment: false
    env:
      STACK: ${{ matrix.stack }}
      SOURCE: infra # its name under `sources` in fleet.yaml
      TF_WORKSPACE: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/appset-bridge-setup
      - uses: actions/cache@v5 # what earlier pushes rendered. It holds no secret
        with:
          path: ~/.cache/appset-bridge/renderings
          key: appset-bridge-terraform-${{ matrix.stack }}-${{ github.sha }}
          restore-keys: appset-bridge-terraform-${{ matrix.stack }}-
      - uses: hashicorp/setup-terraform@v4
        with:
          terraform_wrapper: false # the wrapper would copy the plan's JSON into the step's outputs

      - name: Plan
        run: |
          # These files hold sensitive values in clear, so they never leave this job.
          scratch=$(mktemp -d)
          trap 'rm -rf "$scratch"' EXIT
          terraform -chdir=terraform init -input=false
          terraform -chdir=terraform plan -input=false -lock=false -out="$scratch/next"
          terraform -chdir=terraform show -json "$scratch/next" > "$scratch/next.json"
          git branch --force "$GITHUB_BASE_REF" HEAD^1
          appset-bridge plan -s "$STACK" --tf-plan "$SOURCE=$scratch/next.json" --manifests \
            --base "$GITHUB_BASE_REF" -o markdown > "$RUNNER_TEMP/plan.md"

      - name: Comment
        if: ${{ !cancelled() }}
        uses: ./.github/actions/appset-bridge-comment
        with:
          subject: tf-plan
