"""Find fields of an Application that Argo CD or Helm rejects on any hub."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from appset_bridge._applications.application import is_unknown
from appset_bridge._core import names
from appset_bridge._core.repository_urls import OCI_SCHEME, registry_path
from appset_bridge._core.url_logins import logins_in
from appset_bridge._guard.checks.needs import ApplicationGroup, NeededSource, Needs


class Fault(NamedTuple):
    """A problem before its location and its Applications are attached."""

    code: str
    cause: str
    fix: str
    severity: Literal["error", "warning"] = "error"


def field_faults(group: ApplicationGroup) -> Iterator[tuple[str, Fault]]:
    """Each invalid field in a group, with the name of an Application that has it."""
    needs = group.needs
    for fault in _common_faults(needs):
        yield from ((app.name, fault) for app in group.apps)
    for source in needs.sources:
        if (source.chart or "helm" in source.tools) and not source.release_name:
            for app in group.apps:
                if not is_unknown(app.name) and (why := names.release_name_fault(app.name)):
                    cause = f"the name is also the Helm release's, which {why}"
                    yield app.name, Fault("source", cause, "set helm.releaseName")


def _common_faults(needs: Needs) -> Iterator[Fault]:
    namespace = needs.namespace
    is_a_name = namespace not in ("", "*") and not any(map(namespace.count, ("{{", "<no value>")))
    if is_a_name and not is_unknown(namespace) and (why := names.namespace_fault(namespace)):
        # Only a warning, since the objects may all name their own namespace.
        yield Fault("namespace", f"the destination's namespace {why}", "correct it", "warning")
    refs = [source.ref for source in needs.sources if source.ref]
    for ref in sorted({ref for ref in refs if refs.count(ref) > 1}):
        yield Fault("source", f'two sources have the ref "{ref}"', "give each its own")
    for source in needs.sources:
        yield from _source_faults(source, refs, is_alone=len(needs.sources) == 1)


def _source_faults(source: NeededSource, refs: list[str], *, is_alone: bool) -> Iterator[Fault]:
    if not source.url:
        yield Fault("source", "a source has no repoURL", "give it one")
    elif not (source.chart or source.path or (source.ref and not is_alone)):
        fix = 'give it one; the root of a repository is path: "."'
        yield Fault("source", "a source has neither a chart nor a path", fix)
    if source.chart and not source.revision:
        yield Fault("source", "a chart has no targetRevision", "give it a version")
    if len(source.tools) > 1:
        cause = f"one source has settings for {' and '.join(source.tools)}"
        yield Fault("source", cause, "keep those of one tool")
    release = source.release_name
    if release and not is_unknown(release) and (why := names.release_name_fault(release)):
        yield Fault("source", f"the Helm release's name {why}", "choose another helm.releaseName")
    for ref in () if is_alone else source.used_refs:  # in a lone source, $NAME is a variable
        if ref not in refs:
            cause = f'a values file is in ${ref}, but no source has the ref "{ref}"'
            yield Fault("source", cause, f"add a source with ref: {ref}")
    if logins_in(source.url):
        cause = "a repoURL holds a login, which whoever reads the Application or a plan can see"
        yield Fault("login-in-url", cause, "move it to repositories:", "warning")
    elif source.chart and source.url.startswith(OCI_SCHEME):
        registry = registry_path(source.url)
        if not (registry.endswith(f"/{source.chart}") or is_unknown(source.chart)):
            cause = f"with {OCI_SCHEME}, Argo CD pulls the URL itself and ignores chart"
            yield Fault("oci-url", cause, f"write repoURL: {registry}", "warning")
