"""Find a key that leaves a Secret's `stringData`, which the cluster keeps in `data`."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.problems import listed
from appset_bridge._fleet.kinds.pruning import is_hook
from appset_bridge._guard.objects.model import SECRET, Contents, Finding, described, map_at, updates
from appset_bridge._guard.objects.syncing import is_replaced


def lingering_keys(before: Contents | None, after: Contents) -> Iterator[Finding]:
    for key, old, new in updates(before, after):
        if key[:2] != SECRET or is_hook(new) or is_replaced(after, old, new):
            continue
        wanted = map_at(new, "stringData") | map_at(new, "data") | map_at(old, "data")
        if left := [name for name in map_at(old, "stringData") if name not in wanted]:
            cause = (
                f"would leave {listed(left)} in {described(key)}, since a key that was written "
                "as stringData is not removed"
            )
            fix = (
                "delete the key by hand, or give the Secret the annotation\n"
                "argocd.argoproj.io/sync-options: Replace=true"
            )
            yield Finding("key-stays", cause, fix, "warning", key)
