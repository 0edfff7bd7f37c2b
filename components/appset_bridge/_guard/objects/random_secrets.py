"""Find a Secret that a chart fills with a new random value at each rendering."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import listed
from appset_bridge._guard.objects.model import SECRET, Contents, Finding, described, map_at
from appset_bridge._guard.objects.placeholders import GENERATED
from appset_bridge._guard.objects.syncing import annotation_items, keeps_live_value, turn_of

_CERTIFICATE_SUFFIXES = (".crt", ".key", ".pem", "-cert", "-key")


def random_secrets(_before: Contents | None, after: Contents) -> Iterator[Finding]:
    for key, secret in after.of_kind(SECRET):
        random = [
            name
            for part in ("data", "stringData")
            for name, text in map_at(secret, part).items()
            if GENERATED in str(text) and not keeps_live_value(after, key, ("data", name))
        ]
        if not random or turn_of(secret) is None or _lasts_one_sync(secret):
            continue
        is_certificate = all(str(name).endswith(_CERTIFICATE_SUFFIXES) for name in random)
        if is_certificate and _renews_ca_bundle(list(after.objects.values())):
            continue  # a webhook's certificate, which changes together with what trusts it
        cause = (
            f"would get a new random {listed(random)} in {described(key)} at each rendering, "
            "since Helm's lookup finds nothing under Argo CD"
        )
        fix = (
            "give the chart a value or an existing Secret for it; or list it in "
            "ignoreDifferences, with the sync option RespectIgnoreDifferences=true"
        )
        yield Finding("random-secret", cause, fix, "warning", key)


def _lasts_one_sync(secret: Manifest) -> bool:
    policies = ("helm.sh/hook-delete-policy", "argocd.argoproj.io/hook-delete-policy")
    given = {each for name in policies for each in annotation_items(secret, name)}
    return not given.isdisjoint({"hook-succeeded", "HookSucceeded"})


def _renews_ca_bundle(data: Value) -> bool:
    if isinstance(data, dict):
        return data.get("caBundle") == GENERATED or _renews_ca_bundle(list(data.values()))
    return isinstance(data, list) and any(map(_renews_ca_bundle, data))
