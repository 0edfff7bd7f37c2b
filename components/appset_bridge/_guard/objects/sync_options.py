"""Find a sync option, a hook or a wave that is misspelt, which Argo CD ignores without a word."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from appset_bridge._core.marks import Manifest
from appset_bridge._core.open_model import similar_key
from appset_bridge._core.problems import suggestion
from appset_bridge._fleet.kinds.sync_order import OPTIONS_ANNOTATION, WAVE_ANNOTATION
from appset_bridge._guard.objects.model import Contents, Finding, described, list_at, map_at
from appset_bridge._guard.objects.placeholders import has_placeholder
from appset_bridge._guard.objects.syncing import (
    HOOK_ANNOTATION,
    PHASES,
    WHOLE_NUMBER,
    annotation_items,
)

_SWITCHES = (
    "ApplyOutOfSyncOnly ClientSideApplyMigration CreateNamespace Delete FailOnSharedResource "
    "Force Prune PruneLast Replace RespectIgnoreDifferences ServerSideApply "
    "SkipDryRunOnMissingResource Validate"
)
_OPTIONS = frozenset(
    {f"{name}={value}" for name in _SWITCHES.split() for value in ("true", "false")}
    | {"Delete=confirm", "Prune=confirm"}
    | {f"PrunePropagationPolicy={each}" for each in ("background", "foreground", "orphan")}
)
_PREFIX = "argocd.argoproj.io/"
_CHOICES: dict[str, Collection[str]] = {
    OPTIONS_ANNOTATION: _OPTIONS,
    HOOK_ANNOTATION: (*PHASES, "PostDelete", "PreDelete", "Skip", "SyncFail"),
    f"{HOOK_ANNOTATION}-delete-policy": ("BeforeHookCreation", "HookFailed", "HookSucceeded"),
}
_NAMES = [each.removeprefix(_PREFIX) for each in (*_CHOICES, WAVE_ANNOTATION)]


def ignored_sync_options(_before: Contents | None, after: Contents) -> Iterator[Finding]:
    for option in map(str, list_at(after.spec, "syncPolicy", "syncOptions")):
        if option == "Force=true":
            cause = f'would sync without the option "{option}", which counts only on an object'
            fix = f"give each object that needs it the annotation {OPTIONS_ANNOTATION}"
            yield Finding("sync-option", cause, fix, "warning")
        elif option not in _OPTIONS and not has_placeholder(option):
            cause = f'would sync without the option "{option}", which Argo CD does not know'
            yield Finding("sync-option", cause, _nearest(option, _OPTIONS), "warning")
    for key, manifest in after.objects.items():
        for text, fix in _misspelt(manifest):
            if not has_placeholder(text):
                cause = f'would sync {described(key)} without "{text}", which Argo CD does not know'
                yield Finding("sync-option", cause, fix, "warning", key)


def _misspelt(manifest: Manifest) -> Iterator[tuple[str, str]]:
    for name, text in map_at(manifest, "metadata", "annotations").items():
        if name in _CHOICES:
            wrong = (
                each for each in annotation_items(manifest, name) if each not in _CHOICES[name]
            )
            yield from ((each, _nearest(each, _CHOICES[name])) for each in wrong)
        elif name == WAVE_ANNOTATION:
            if text and not WHOLE_NUMBER.fullmatch(str(text)):
                yield f"sync-wave: {text}", "write a whole number"
        elif str(name).startswith(_PREFIX) and (near := similar_key(name[len(_PREFIX) :], _NAMES)):
            yield name, f'did you mean "{_PREFIX}{near}"?'


def _nearest(text: str, choices: Collection[str]) -> str:
    if near := similar_key(text, choices):
        return f'did you mean "{near}"?'
    return suggestion(text, {each.partition("=")[0] for each in choices})
