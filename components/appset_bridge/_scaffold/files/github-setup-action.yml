name: Set up appset-bridge
description: Installs the project's requirements, Helm and Kustomize, and points KUBECONFIG at the hub.

inputs:
  kubeconfig:
    description: The text of a kubeconfig for the cluster that runs Argo CD.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      with:
        python-version: "3.12"
    - run: pip install -r requirements.txt
      shell: bash

    - name: Install Helm and Kustomize
      shell: bash
      env: # as in Argo CD 3.5. Argo CD 3.4 has Helm 3.19
        HELM_VERSION: 4.2.1
        KUSTOMIZE_VERSION: 5.8.1
      run: |
        bin="$RUNNER_TEMP/bin" && mkdir -p "$bin" && echo "$bin" >> "$GITHUB_PATH"
        curl -fsSL --retry 3 "https://get.helm.sh/helm-v$HELM_VERSION-linux-amd64.tar.gz" |
          tar -xz -C "$bin" --strip-components 1 linux-amd64/helm
        release="https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/v$KUSTOMIZE_VERSION"
        curl -fsSL --retry 3 "$release/kustomize_v${KUSTOMIZE_VERSION}_linux_amd64.tar.gz" |
          tar -xz -C "$bin" kustomize

    # If a source is in a cloud, log in here with a role that can only read it. Let that role trust
    # the jobs' environments, and not the whole repository.

    - if: inputs.kubeconfig != ''
      shell: bash
      env:
        TEXT: ${{ inputs.kubeconfig }}
      run: |
        (umask 077 && printf '%s\n' "$TEXT" > "$RUNNER_TEMP/kubeconfig")
        echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
