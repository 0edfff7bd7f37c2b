"""Find a field of an ExternalSecret that its operator refuses, wherever its CRD comes from."""

from __future__ import annotations

import re
from collections.abc import Iterator

from appset_bridge._core.durations import parse_duration
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import suggestion
from appset_bridge._guard.objects.model import EXTERNAL_SECRET, Contents, Finding, described, field
from appset_bridge._guard.objects.placeholders import has_placeholder
from appset_bridge._guard.objects.secret_writers import creation_policy

_CHOICES = {
    "refreshPolicy": "CreatedOnce OnChange Periodic",
    "secretStoreRef.kind": "ClusterSecretStore SecretStore",
    "target.creationPolicy": "CreateOrMerge Merge None Orphan Owner",
    "target.deletionPolicy": "Delete Merge Retain",
    "target.template.mergePolicy": "Merge Replace",
}
_HOURS = {"d": 24, "w": 7 * 24}


def refused_external_secrets(_before: Contents | None, after: Contents) -> Iterator[Finding]:
    for key, manifest in after.of_kind(EXTERNAL_SECRET):
        for path, fix in _faults(manifest):
            cause = f"would not sync: the operator refuses the {path} of {described(key)}"
            yield Finding("will-not-sync", cause, fix, key=key)


def _faults(manifest: Manifest) -> Iterator[tuple[str, str]]:
    for path, choices in _CHOICES.items():
        given = field(manifest, "spec", *path.split("."))
        if given and given not in choices.split() and not has_placeholder(given):
            yield path, suggestion(str(given), choices.split())
    interval = field(manifest, "spec", "refreshInterval")
    if interval and parse_duration(str(interval)) is None and not has_placeholder(interval):
        days = re.fullmatch(r"([0-9]{1,6})([dw])", str(interval))
        guess = f'did you mean "{int(days[1]) * _HOURS[days[2]]}h"? ' if days else ""
        yield "refreshInterval", f"{guess}The units are h, m and s."
    policies = creation_policy(manifest), field(manifest, "spec", "target", "deletionPolicy")
    if policies in (("Merge", "Delete"), ("None", "Delete"), ("None", "Merge")):
        yield "target.deletionPolicy", f"with the creationPolicy {policies[0]}, use Retain"
