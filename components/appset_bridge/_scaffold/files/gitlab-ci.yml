# Plans each merge request, deploys the default branch stack after stack, and checks for drift.
# Set these variables in the project:
#   PLAN_TOKEN           a project access token with the api scope, for the notes on merge requests.
#                        Any branch can read it, so give it the role Reporter: a Maintainer's token
#                        reads every variable. Without it, the plan is in the job's log and artifacts.
#   HUB_READ_KUBECONFIG  of type File: a kubeconfig that can only read the hub, which holds every
#                        cluster's credentials. Protect it, and scope it to the environment STACK-read.
# .gitlab/appset-bridge-deploy.yml names those of the deploy.
#
#% if python
# The plan and the drift check preview the program, so both need HUB_READ_KUBECONFIG, and also
# PULUMI_ACCESS_TOKEN, or PULUMI_BACKEND_URL and PULUMI_CONFIG_PASSPHRASE. A merge request's job runs
# its own code with them. So scope unprotected copies to the environment STACK-plan, and protect that
# environment: the job is manual, and then only a reviewer can start it.
#% else
# A merge request's jobs run its own code. Scope their logins to the environments STACK-plan and
# STACK-terraform. If a login reaches a hub, a cluster or a state with secrets, protect that
# environment and make its job `when: manual`, so that only a reviewer can start it.
#% endif
include:
  - local: .gitlab/appset-bridge-setup.yml

stages: [test, deploy]

# "New pipeline" offers these, for the job appset-bridge-incident.
variables:
  INCIDENT_COMMAND: {value: none, options: [none, stop, rollback, resume], description: Run in place of a deploy}
  INCIDENT_STACK: {value: prod, options: [dev, prod], description: The stack}
  INCIDENT_ADDONS: {value: "", expand: false, description: "With spaces between. None means all. A rollback takes one"}
  INCIDENT_REASON: {value: "", expand: false, description: Shown with the hold}

# Keeps plan.md in one note for each stack and subject.
.appset-bridge-note:
  extends: .appset-bridge
  parallel:
    matrix:
      - STACK: [dev, prod]
  interruptible: true
  variables:
    APPSET_BRIDGE_RENDER_CACHE: $CI_PROJECT_DIR/.appset-bridge-cache
  cache: # what earlier pushes rendered. It holds no secret
    key: appset-bridge-$SUBJECT-$STACK-$CI_COMMIT_REF_SLUG
    paths: [.appset-bridge-cache]
    when: always
  after_script:
    - |
      python - <<'END'
      import itertools, json, os, pathlib, urllib.request

      env = os.environ
      if env["CI_JOB_STATUS"] == "canceled":  # as after a newer push, whose job writes the note
          raise SystemExit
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
          marker = f"<!-- appset-bridge {env['SUBJECT']}: {env['STACK']} -->\n"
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

# Shows which Applications a merge request changes, and fails when the guard would stop
#% if python
# `pulumi up`.
#% else
# `pulumi up`. It needs no Pulumi backend and no hub.
#% endif
appset-bridge:
  extends: .appset-bridge-note
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
#% if python
      when: manual
#% endif
  environment: {name: $STACK-plan, action: prepare}
  variables:
    SUBJECT: plan
#% if python
  script:
    - |
      export KUBECONFIG="$HUB_READ_KUBECONFIG"
      appset-bridge plan -s "$STACK" --program --manifests -o markdown > plan.md
#% else
    GIT_DEPTH: "0"
  script:
    - |
      # A merged-results pipeline names the commit that it merged into. Others use the merge base.
      git branch --force "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" \
        "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      code=0
      appset-bridge plan -s "$STACK" --base "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" --manifests \
        -o markdown > plan.md 2> plan.log || code=$?
      cat "plan.log" >&2
      # An output that this change adds or renames is in no state yet. The Terraform job plans it all.
      if [ "$code" = 1 ] && grep -qF 'error[unknown-output]' "plan.log" &&
        ! git diff --quiet "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" HEAD -- terraform; then
        echo "Stack $STACK reads new Terraform outputs: see the comment on Terraform's plan." > "plan.md"
        code=0
      fi
      exit "$code"

# Shows which Applications a change to the Terraform configuration would change, once it is applied.
appset-bridge-terraform:
  extends: .appset-bridge-note
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: ["terraform/**/*"]
  environment: {name: $STACK-terraform, action: prepare}
  variables:
    SUBJECT: tf-plan
    GIT_DEPTH: "0"
    SOURCE: infra # its name under `sources` in fleet.yaml
    TF_WORKSPACE: $STACK
    TERRAFORM_VERSION: 1.13.3
  script:
    - |
      archive="terraform_${TERRAFORM_VERSION}_linux_amd64.zip"
      curl -fsSL -o "/tmp/$archive" "https://releases.hashicorp.com/terraform/$TERRAFORM_VERSION/$archive"
      unzip "/tmp/$archive" terraform -d /usr/local/bin
    - |
      # These files hold sensitive values in clear, so they never leave this job.
      scratch=$(mktemp -d)
      trap 'rm -rf "$scratch"' EXIT
      terraform -chdir=terraform init -input=false
      terraform -chdir=terraform plan -input=false -lock=false -out="$scratch/next"
      terraform -chdir=terraform show -json "$scratch/next" > "$scratch/next.json"
      git branch --force "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" \
        "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      appset-bridge plan -s "$STACK" --tf-plan "$SOURCE=$scratch/next.json" --manifests \
        --base "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" -o markdown > plan.md
#% endif

# Runs after a merge, by hand, and when Terraform's pipeline triggers this project. The deploy is a
# pipeline of its own, so that one deploy has finished every stack before the next one starts.
# Add an hourly pipeline schedule with the variable SCHEDULED_JOB=deploy, which moves on what waits
# for a soak, a window or another stack.
appset-bridge-deploy:
  stage: deploy
  rules:
    - if: $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH || $INCIDENT_COMMAND != "none"
      when: never
    - if: $CI_PIPELINE_SOURCE != "schedule" || $SCHEDULED_JOB == "deploy"
  resource_group: appset-bridge-deploy
  trigger:
    include: .gitlab/appset-bridge-deploy.yml
    strategy: depend

# Stops a rollout, rolls an add-on back, or resumes. It needs only HUB_KUBECONFIG of the stack's
# environment, and has no resource group, so it never waits for a deploy.
appset-bridge-incident:
  extends: .appset-bridge
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $INCIDENT_COMMAND != "none"
  timeout: 1 hour
  environment: {name: $INCIDENT_STACK, action: access}
  script:
    - |
      export KUBECONFIG="$HUB_KUBECONFIG"
      read -ra addons <<< "$INCIDENT_ADDONS"
      options=(--stack="$INCIDENT_STACK")
      [ "$INCIDENT_COMMAND" = resume ] || options+=(--reason="$INCIDENT_REASON")
      appset-bridge "$INCIDENT_COMMAND" "${options[@]}" ${addons[0]+--} "${addons[@]}"

# Add a pipeline schedule for this. It fails when the hub differs from the default branch, or an
# Application is not ready.
appset-bridge-drift:
  extends: .appset-bridge
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $SCHEDULED_JOB != "deploy"
  parallel:
    matrix:
      - STACK: [dev, prod]
  environment: {name: $STACK-read, action: verify}
  script:
    - |
      export KUBECONFIG="$HUB_READ_KUBECONFIG"
      code=0
      appset-bridge plan -s "$STACK"<%= program %> --live --detailed-exitcode || code=$?
      appset-bridge status -s "$STACK"<%= program %> --wait --timeout 5m || code=$?
      exit "$code"
