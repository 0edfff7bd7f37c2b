"""The code of every error and warning, against which `ignoreWarnings` is checked.

`./dev generate` writes this file and docs/reference/codes.md from the code that raises them.
"""

# Some of these are errors in other cases, which `ignoreWarnings` does not silence.
_WARNINGS = """
    aged-copy argocd-version bare-version cluster-namespace cluster-object controller-crash
    converted-expression converted-partly copies-not-listed decision-by-name destroyed-maybe-in-use
    destroyed-source dollar dollar-in-j2 drift duplicate-key empty empty-selector esc exponent
    helm-version history-limit hub invalid-application invalid-set key-stays left-out login-ca
    login-empty login-ignored login-in-url login-loopback login-password login-plugin login-token
    lost-digits lost-key manual-sync matches-nothing missing-path moving-version name-by-label
    namespace no-canary no-effect no-info no-match no-match-file no-stack-file not-evaluated
    not-in-unlabelled not-predicted not-text null-dropped oci-url old-set-returns older-commit
    overruled-value plan-new-state policy-ignored post-selector-version project project-destination
    project-kinds project-namespace project-object project-source promotion random-secret refused
    renders-nothing replaced repository-mismatch rounded rule selector-template set-stopped
    several-reads shared-objects source source-held source-unknown surprise sync-deadlock
    sync-option sync-window tainted text-false too-large two-owners unfilled unknown-key
    unknown-warning unmarked-secret untrusted-account unused-allow-delete unused-allow-empty
    unused-allow-lost-ledger unused-allow-replace unused-allow-unproven unused-hand-over
    unused-value values-left-out values-outside values-stay-in-git will-not-sync
"""

_ERRORS_ONLY = """
    accept addon-key address amount api-version backend-pointer backend-settings backend-unsupported
    backup base base64 binary binary-plan certificate choice cluster-destroyed cluster-info
    cluster-replaced config configuration conflict control-character cut-off cycle destroyed-in-use
    directory documents duplicate duration emptied empty-file empty-values encoding exists
    expression expression-limit expression-syntax expression-type file first-run foreign frozen
    gained-finalizer generator git glob glob-no-match hand-over helm ignored-field included
    invisible-character j2-structure j2-unsupported kind kubeconfig login lost-ledger lost-state
    manifest manifests-chart mark-unmatched missing-dependency missing-extra missing-file
    missing-key missing-var moved name nesting no-access no-chart no-rollback no-sets no-wave
    not-a-chart not-a-kustomization not-converted not-initialised not-known not-selected not-state
    nothing-to-import owner passphrase-missing passphrase-wrong path plan-errored plan-source
    program provider pruned pulumi python-only removal rename-with-change repository required
    reserved schedule secret selector selector-flat-list selector-key selector-operator
    selector-too-large selector-values sensitive server shard shared-name source-empty source-kind
    source-missing source-unreachable stack state-credentials state-damaged state-destroyed
    state-empty state-encryption state-forbidden state-lineage state-missing state-refused
    state-stale state-tls state-too-new state-too-old state-truncated state-unavailable
    state-unreachable state-unreadable store stranded strict terragrunt too-deep type unknown
    unknown-addon unknown-cluster unknown-filter unknown-function unknown-instance unknown-method
    unknown-name unknown-output unknown-resource unknown-set unknown-source unknown-test unknown-var
    unknown-wave unpredicted unreadable unreadable-entries unrendered unwritable usage value
    values-cut values-documents values-repo values-type version wave-order yaml
"""

WARNING_CODES = frozenset(_WARNINGS.split())
ERROR_ONLY_CODES = frozenset(_ERRORS_ONLY.split())
