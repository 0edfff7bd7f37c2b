# What every job starts with: the project's requirements, Helm and Kustomize.
.appset-bridge:
#% if python
  image: {name: pulumi/pulumi-python-3.12, entrypoint: [""]}
#% else
  image: python:3.12
#% endif
  timeout: 20 minutes
  variables: # as in Argo CD 3.5. Argo CD 3.4 has Helm 3.19
    HELM_VERSION: 4.2.1
    KUSTOMIZE_VERSION: 5.8.1
  before_script:
    - git checkout --quiet --detach "${APPSET_BRIDGE_COMMIT:-HEAD}" # which only the deploy sets
    - pip install -r requirements.txt
    - |
      bin=$(mktemp -d) && export PATH="$bin:$PATH"
      curl -fsSL --retry 3 "https://get.helm.sh/helm-v$HELM_VERSION-linux-amd64.tar.gz" |
        tar -xz -C "$bin" --strip-components 1 linux-amd64/helm
      release="https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/v$KUSTOMIZE_VERSION"
      curl -fsSL --retry 3 "$release/kustomize_v${KUSTOMIZE_VERSION}_linux_amd64.tar.gz" |
        tar -xz -C "$bin" kustomize
    # If a source is in a cloud, log in here with a role that can only read it. Let that role trust
    # the jobs' environments, and not the whole project.
