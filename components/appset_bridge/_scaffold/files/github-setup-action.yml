name: Set up appset-bridge
description: Installs the project's requirements, and points KUBECONFIG at the hub.

inputs:
  kubeconfig:
    description: The text of a kubeconfig for the cluster that runs Argo CD.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.12"
    - run: pip install -r requirements.txt
      shell: bash

    # If a source is in a cloud, log in here with a role that can only read it.

    - if: inputs.kubeconfig != ''
      shell: bash
      env:
        TEXT: ${{ inputs.kubeconfig }}
      run: |
        (umask 077 && printf '%s\n' "$TEXT" > "$RUNNER_TEMP/kubeconfig")
        echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
