"""The order of a run's stages."""

from enum import StrEnum


class Phase(StrEnum):
    """The stages, in the order in which they run."""

    BEGIN = "the ledger"
    ADOPTIONS = "objects that are adopted"
    DESTINATION_SECRETS = "Secrets on destination clusters"
    FOUNDATIONS = "projects and shared objects"
    PREREQUISITES = "repositories and cluster information"
    ORPHANED_APPLICATIONS = "Applications that are handed over"
    EARLY_SETS = "ApplicationSets that must change before their clusters"
    NEW_CLUSTERS = "new clusters"
    MOVING_SETS = "add-ons whose entries change sets"
    CLUSTERS = "clusters"
    SETS = "hand-written ApplicationSets"
    ADDONS = "add-ons that change at once"
    ROLLOUT = "waves, dependencies and waits"
    ROLLED_OUT_ADDONS = "the rest of the change to add-ons that went step by step"
    REMOVED_KEYS = "keys that leave Secrets on destination clusters"
    REMOVED_SETS = "removed ApplicationSets"
    REMOVED_APPLICATIONS = "removed Applications"
    REMADE_APPLICATIONS = "Applications that are made anew"
    REMOVED_SECRETS = "removed Secrets on destination clusters"
    REMOVED_CLUSTERS = "removed clusters"
    REMOVED_OTHERS = "other removed objects"
    END = "the end of the run"
