"""Tell whether the same fleet files may give different clusters in another stack."""

from appset_bridge._expr.template import references
from appset_bridge._fleet.includes import Parts
from appset_bridge._fleet.inputs import Fragment

_OF_THE_STACK = ("stack", "vars", "secrets", "inputs")
_DECIDING_KEYS = ("forEach", "where", "name", "labels")
_DEFAULT_FILE = "fleet.yaml"


def clusters_vary(root: Fragment, parts: Parts) -> bool:
    """Whether another stack may have other clusters.

    If so, an override or a file for a cluster that is absent here may be in use there.
    """
    if root.at.line is None:  # a program gives the fleet, and may do anything
        return True
    includes = root.data.get("include") if isinstance(root.data, dict) else None
    if includes and root.at.file != _DEFAULT_FILE:  # each stack has a main file of its own
        return True
    clusters, sources = parts.listed["clusters"], parts.named["sources"].values()
    if any("discover" in each.data for each in clusters):  # each stack may have its own hub
        return True
    deciding = [[each.data.get(key) for key in _DECIDING_KEYS] for each in clusters]
    roots = {path[0] for path in references([includes, deciding]) if path}
    if "sources" in roots:
        roots |= {path[0] for path in references([each.data for each in sources]) if path}
    return not roots.isdisjoint(_OF_THE_STACK)
