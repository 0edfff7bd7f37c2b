"""How Argo CD writes one object: by which request, in which turn, and without which fields."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.kinds.pruning import is_hook
from appset_bridge._fleet.kinds.sync_order import OPTIONS_ANNOTATION, WAVE_ANNOTATION
from appset_bridge._guard.objects.model import CRD, Contents, Key, field, list_at, name_of

HOOK_ANNOTATION = "argocd.argoproj.io/hook"
PHASES = ("PreSync", "Sync", "PostSync")
_HELM_PHASES = {"pre-install": 0, "pre-upgrade": 0, "post-install": 2, "post-upgrade": 2}
WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")


def annotation_items(manifest: Manifest, name: str) -> list[str]:
    """The items of an annotation that is a list with commas."""
    text = field(manifest, "metadata", "annotations", name)
    return [each.strip() for each in text.split(",") if each.strip()] if type(text) is str else []


def has_option(contents: Contents, manifest: Manifest, name: str) -> bool:
    """Whether a sync option is true for an object, by its annotation or by its Application."""
    own = annotation_items(manifest, OPTIONS_ANNOTATION)
    if name == "ServerSideApply" and f"{name}=false" in own:
        return False
    return f"{name}=true" in (*own, *list_at(contents.spec, "syncPolicy", "syncOptions"))


def is_forced(*forms: Manifest) -> bool:
    """Whether the object, as deployed or as wanted, has Force=true. An Application's is ignored."""
    return any("Force=true" in annotation_items(each, OPTIONS_ANNOTATION) for each in forms)


def is_replaced(contents: Contents, *forms: Manifest) -> bool:
    return any(has_option(contents, each, "Replace") for each in forms)


def is_always_recreated(contents: Contents, key: Key, old: Manifest, new: Manifest) -> bool:
    """Whether every sync deletes the object and makes it anew."""
    is_spared = key[:2] in (CRD, ("", "Namespace"))
    return is_forced(old, new) and is_replaced(contents, old, new) and not is_spared


def is_recreated_if_refused(contents: Contents, old: Manifest, new: Manifest) -> bool:
    """Whether a refused update makes Argo CD delete the object. Server-side apply never does."""
    is_patched = not (
        is_replaced(contents, old, new) or has_option(contents, new, "ServerSideApply")
    )
    return is_forced(old, new) and is_patched


def turn_of(manifest: Manifest) -> tuple[int, int] | None:
    """The first phase in which a sync writes an object, and its wave. None if no sync does."""
    phases = [1]
    if is_hook(manifest):
        if own := annotation_items(manifest, HOOK_ANNOTATION):
            phases = [PHASES.index(each) for each in own if each in PHASES]
        else:
            helm = annotation_items(manifest, "helm.sh/hook")
            phases = [_HELM_PHASES[each] for each in helm if each in _HELM_PHASES]
    waves = (annotation_items(manifest, key) for key in (WAVE_ANNOTATION, "helm.sh/hook-weight"))
    wave = next((int(each[0]) for each in waves if each and WHOLE_NUMBER.fullmatch(each[0])), 0)
    return (min(phases), wave) if phases else None


def keeps_live_value(contents: Contents, key: Key, path: Sequence[str]) -> bool:
    """Whether `ignoreDifferences` keeps a sync from writing this field, or a part of it."""
    if "RespectIgnoreDifferences=true" not in list_at(contents.spec, "syncPolicy", "syncOptions"):
        return False
    for rule in list_at(contents.spec, "ignoreDifferences"):
        group, kind, name, namespace = (
            str(field(rule, each) or "") for each in ("group", "kind", "name", "namespace")
        )
        if not (fnmatchcase(key[0], group) and fnmatchcase(key[1], kind)):
            continue
        if name not in ("", name_of(key)) or namespace not in ("", contents.namespace_of(key)):
            continue
        ignored = [str(each).split("/")[1:] for each in list_at(rule, "jsonPointers")]
        for expression in list_at(rule, "jqPathExpressions"):
            ignored.append(re.findall(r"[A-Za-z_][\w-]*", str(expression).partition("|")[0]))
        if any(each[: len(path)] == list(path[: len(each)]) for each in ignored):
            return True
    return False
