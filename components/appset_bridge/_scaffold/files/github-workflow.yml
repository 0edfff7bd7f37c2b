# Shows on each pull request which Applications it changes, in one comment for each stack,
# and fails when the guard would stop `pulumi up`. It needs no Pulumi backend and no hub.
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
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt

      # If a source is in a cloud, log in here with a role that can only read it.

      - name: Plan
        run: |
          # The checkout is the pull request merged into its base, which may have moved since.
          git branch --force "$GITHUB_BASE_REF" HEAD^1
          appset-bridge plan -s "$STACK" --base "$GITHUB_BASE_REF" -o markdown > "$RUNNER_TEMP/plan.md"

      - name: Comment
        if: ${{ !cancelled() }}
        shell: python
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          # The token of a fork's pull request cannot write. Its plan is in the job's summary.
          CAN_COMMENT: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          import itertools, json, os, pathlib, urllib.request

          env = os.environ
          plan = pathlib.Path(env["RUNNER_TEMP"], "plan.md")
          text = plan.read_text("utf-8") if plan.exists() else ""
          text = text or f"The plan for stack `{env['STACK']}` failed. The job's log says why.\n"
          pathlib.Path(env["GITHUB_STEP_SUMMARY"]).write_text(text, "utf-8")

          def call(method, path, data=None):
              request = urllib.request.Request(
                  f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}/issues/{path}",
                  data and json.dumps(data).encode(),
                  {"Authorization": f"Bearer {env['GITHUB_TOKEN']}", "Content-Type": "application/json"},
                  method=method,
              )
              with urllib.request.urlopen(request, timeout=60) as response:
                  return json.load(response)

          if env["CAN_COMMENT"] == "true":
              marker = f"<!-- appset-bridge plan: {env['STACK']} -->\n"
              thread = f"{env['PULL_REQUEST']}/comments"
              pages = (call("GET", f"{thread}?per_page=100&page={n}") for n in itertools.count(1))
              comments = itertools.chain.from_iterable(itertools.takewhile(bool, pages))
              ours = (c for c in comments if c["user"]["type"] == "Bot" and c["body"].startswith(marker))
              if earlier := next(ours, None):
                  call("PATCH", f"comments/{earlier['id']}", {"body": marker + text})
              else:
                  call("POST", thread, {"body": marker + text})
