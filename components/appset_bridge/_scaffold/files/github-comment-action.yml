name: Comment an appset-bridge plan
description: Keeps $RUNNER_TEMP/plan.md in one comment on the pull request, for the stack in $STACK.

inputs:
  subject:
    description: Tells this comment from the stack's others.
    required: true

runs:
  using: composite
  steps:
    - shell: python
      env:
        SUBJECT: ${{ inputs.subject }}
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
            marker = f"<!-- appset-bridge {env['SUBJECT']}: {env['STACK']} -->\n"
            thread = f"{env['PULL_REQUEST']}/comments"
            pages = (call("GET", f"{thread}?per_page=100&page={n}") for n in itertools.count(1))
            comments = itertools.chain.from_iterable(itertools.takewhile(bool, pages))
            ours = (c for c in comments if c["user"]["type"] == "Bot" and c["body"].startswith(marker))
            if earlier := next(ours, None):
                call("PATCH", f"comments/{earlier['id']}", {"body": marker + text})
            else:
                call("POST", thread, {"body": marker + text})
