# Shows on each merge request which Applications it changes, in one note for each stack,
# and fails when the guard would stop `pulumi up`. It needs no Pulumi backend and no hub.
# For the notes, set the masked variable PLAN_TOKEN to a project access token with the api scope.
# Without it, the plan is in the job's log and artifacts.
appset-bridge:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  parallel:
    matrix:
      - STACK: [dev, prod]
  interruptible: true
  timeout: 20 minutes
  variables:
    GIT_DEPTH: "0"
  before_script:
    - pip install -r requirements.txt
  script:
    - |
      # A merged-results pipeline names the commit that it merged into. Others use the merge base.
      git branch --force "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" \
        "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      appset-bridge plan -s "$STACK" --base "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" -o markdown > plan.md
  after_script:
    - |
      python - <<'END'
      import itertools, json, os, pathlib, urllib.request

      env = os.environ
      plan = pathlib.Path("plan.md")
      text = plan.read_text("utf-8") if plan.exists() else ""
      text = text or f"The plan for stack `{env['STACK']}` failed. The job's log says why.\n"
      print(text)

      def call(method, path, data=None):
          request = urllib.request.Request(
              f"{env['CI_API_V4_URL']}/{path}",
              data and json.dumps(data).encode(),
              {"PRIVATE-TOKEN": env["PLAN_TOKEN"], "Content-Type": "application/json"},
              method=method,
          )
          with urllib.request.urlopen(request, timeout=60) as response:
              return json.load(response)

      if env.get("PLAN_TOKEN"):
          marker = f"<!-- appset-bridge plan: {env['STACK']} -->\n"
          project, request = env["CI_MERGE_REQUEST_PROJECT_ID"], env["CI_MERGE_REQUEST_IID"]
          thread = f"projects/{project}/merge_requests/{request}/notes"
          me = call("GET", "user")["id"]
          pages = (call("GET", f"{thread}?per_page=100&page={n}") for n in itertools.count(1))
          notes = itertools.chain.from_iterable(itertools.takewhile(bool, pages))
          ours = (n for n in notes if n["author"]["id"] == me and n["body"].startswith(marker))
          if earlier := next(ours, None):
              call("PUT", f"{thread}/{earlier['id']}", {"body": marker + text})
          else:
              call("POST", thread, {"body": marker + text})
      END
  artifacts:
    when: always
    paths: [plan.md]
