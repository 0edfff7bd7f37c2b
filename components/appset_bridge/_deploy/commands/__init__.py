"""What `stop`, `rollback` and the other commands that need only the hub do.

Each takes a fleet's ``LedgerStore``, which has the hub, and a clock if it needs the time. They
raise ``BadInput`` before any write, and otherwise ``DeployFailure`` or ``KubeError``.
"""
