# Deploys the default branch's head, stack after stack. Each starts only when the one before it is
# ready. Protect these variables, and scope them to the environment with the stack's name:
#   HUB_KUBECONFIG  of type File: the deployer's kubeconfig
#   PULUMI_ACCESS_TOKEN, or PULUMI_BACKEND_URL and PULUMI_CONFIG_PASSPHRASE
include:
  - local: .gitlab/appset-bridge-setup.yml

stages: [deploy]

variables:
  GIT_DEPTH: "0" # which fetches every branch as it is now

# The commit that started this pipeline may be old by now. Every stack gets the one that this finds.
appset-bridge-head:
  stage: deploy
  image: python:3.12
  timeout: 5 minutes
  script:
    - |
      commit=$(git rev-parse --verify "refs/remotes/origin/$CI_DEFAULT_BRANCH")
      echo "APPSET_BRIDGE_COMMIT=$commit" > head.env
  artifacts:
    reports: {dotenv: head.env}

.appset-bridge-deploy:
  extends: .appset-bridge
  stage: deploy
  image: {name: pulumi/pulumi-python-3.12, entrypoint: [""]}
  timeout: 3 hours # a rollout's soaks count
  resource_group: appset-bridge-$STACK
  environment: $STACK
  script:
    - |
      export KUBECONFIG="$HUB_KUBECONFIG"
      # A cancel sends SIGTERM, but Pulumi frees the stack's lock only after SIGINT.
      set -m
      pulumi up --stack "$STACK" --yes --skip-preview --non-interactive &
      set +m
      trap 'kill -INT $! && wait $!; exit 1' TERM
      wait $!
    - appset-bridge status -s "$STACK"<%= program %> --wait

appset-bridge-deploy-dev:
  extends: .appset-bridge-deploy
  needs: [appset-bridge-head]
  variables: {STACK: dev}

appset-bridge-deploy-prod:
  extends: .appset-bridge-deploy
  needs: [appset-bridge-head, appset-bridge-deploy-dev]
  variables: {STACK: prod}
