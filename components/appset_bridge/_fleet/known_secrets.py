"""Every text that a fleet knows to be secret, and the copies of those in what it would deploy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING

from appset_bridge._core.copies import Secrets, plain_texts
from appset_bridge._core.literal_secrets import concealed, holds_literal_secret
from appset_bridge._core.marks import Manifest, Value, has_type, mark_sensitive, transformed
from appset_bridge._core.problems import Location, Problem, Problems, dotted
from appset_bridge._core.secret_texts import is_plain_word, secrets_in
from appset_bridge._core.url_logins import logins_in
from appset_bridge._expr.usage import Sources
from appset_bridge._fleet.credentials import CREDENTIAL
from appset_bridge._fleet.entries.addon_set import first_set_of
from appset_bridge._fleet.evaluation import given_fields, resolved
from appset_bridge._fleet.explain import Explained, leaves
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.model import FleetCluster, Release
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._fleet.objects.secret_data import decoded
from appset_bridge._fleet.spec.fleet import RepositorySpec
from appset_bridge._terraform.lost_marks import (
    members_of,
    secrets_of,
    values_of,
    with_copies_marked,
)

if TYPE_CHECKING:
    from appset_bridge._fleet.bundle import Bundle

_Found = Iterator[tuple[str, str]]  # secrets, each with its origin


def other_secrets(root: Fragment, scope: Scope, logins: _Found) -> list[tuple[str, str]]:
    """The secrets that no source marks: of the stack, of a component's arguments, and of logins."""
    given = secrets_in([scope.get("secrets"), scope.get("vars"), scope.get("inputs"), root.data])
    marked = dict(_of_sources(scope["sources"]))
    return [pair for pair in chain(given, logins) if pair[0] not in marked]


def _of_sources(sources: Sources) -> _Found:
    for name, source in sources.items():
        for member in members_of(source, is_glob=name in sources.globs).values():
            yield from secrets_of(member)


def login_secrets(
    clusters: Iterable[FleetCluster], repositories: Mapping[str, Fragment], scope: Scope
) -> _Found:
    """The tokens, passwords and keys with which Argo CD logs in, wherever they came from."""
    for cluster in clusters:
        yield from _used_as(f"a credential of cluster {cluster.name}", cluster.config)
    for name, fragment in repositories.items():
        if spec := resolved(RepositorySpec, fragment, scope, Problems()):
            yield from _used_as(f"a credential of repository {name}", given_fields(spec))


def _used_as(use: str, fields: Value) -> _Found:
    for text, origin in secrets_in(fields, by_key=True):
        yield text, use if origin == CREDENTIAL else origin


def mark_copies(scope: dict[str, Value], secrets: Secrets) -> bool:
    """Mark the copies in the scope's sources, vars and inputs, in place. False if none was seen."""
    sources: Sources = scope["sources"]
    before = {name: scope[name] for name in ("vars", "inputs") if name in scope}
    scope |= {name: secrets.marked(value) for name, value in before.items()}
    is_changed = any(scope[name] is not value for name, value in before.items())
    for name, source in sources.items() if secrets else ():
        members = members_of(source, is_glob=name in sources.globs)
        marked = {match: with_copies_marked(each, secrets) for match, each in members.items()}
        is_changed |= any(values_of(marked[m]) is not values_of(members[m]) for m in members)
        sources[name] = source | marked if name in sources.globs else marked.get("", source)
    return is_changed


def known_secrets(bundle: Bundle) -> _Found:
    """Each secret of a built fleet, except those that it declares public and plain words."""
    sources: Sources = bundle.scope["sources"]
    found = chain(sources.other_secrets, _of_sources(sources), _destination_secrets(bundle))
    return (pair for pair in found if pair[0] not in sources.public and not is_plain_word(pair[0]))


def _destination_secrets(bundle: Bundle) -> _Found:
    """The passwords under `secrets:` that were plain until they were put there."""
    seen: set[tuple[str, str]] = set()
    for release in bundle.releases():
        for secret in release.secrets:
            for key, mark in secret.data.items() if isinstance(secret.data, dict) else ():
                if mark.origin == CREDENTIAL and has_type(mark, str):
                    for text, _ in secrets_in(transformed(mark, decoded), key, by_key=True):
                        if (key, text) not in seen:
                            seen.add((key, text))
                            yield text, f'the key {key} of Secret "{secret.name}"'


def exposed_secrets(bundle: Bundle) -> Iterator[Problem]:
    """An error for each secret that the fleet would write in clear, and that has no mark."""
    yield from _logins_in_annotations(bundle)
    yield from _copies(bundle)


def _logins_in_annotations(bundle: Bundle) -> Iterator[Problem]:
    """Pulumi's Kubernetes provider stores a Secret's metadata in clear, even if that is secret."""
    holders: list[tuple[Location, Mapping[str, Value], tuple[str, ...]]] = [
        *((c.fragment.at, c.annotations, (c.name,)) for c in bundle.clusters.values()),
        *((s.at, s.annotations, (s.cluster,)) for r in bundle.releases() for s in r.secrets),
        *(
            (item.at, item.manifest["metadata"].get("annotations", {}), ())
            for item in bundle.others
            if item.role is Role.REPOSITORY
        ),
    ]
    texts = plain_texts([given for _, given, _ in holders])
    logins = set(filter(logins_in, texts)) - bundle.scope["sources"].public
    for at, given, clusters in holders if logins else ():
        for key in (key for key, value in given.items() if plain_texts(value) & logins):
            cause = f'the annotation "{key}" holds a login in a URL, and would be stored in clear'
            fix = (
                "move the login to repositories: or an add-on's secrets:, or add | nonsensitive if "
                "it is no secret; annotateInfo: false keeps a cluster's info out of its annotations"
            )
            yield Problem("sensitive", at, cause, fix, clusters=clusters)


def _copies(bundle: Bundle) -> Iterator[Problem]:
    secrets = Secrets(known_secrets(bundle), public=bundle.scope["sources"].public)
    if not secrets:
        return
    releases = list(bundle.releases())
    others = [item for item in bundle.others if item.role is not Role.KEY]
    everything = [
        [_of_cluster(each) for each in bundle.clusters.values()],
        [_in_clear(item.manifest) for item in others],
        *_of_releases(releases),
    ]
    if not (copies := secrets.among(plain_texts(everything))):
        return

    def found_in(data: Value) -> Iterator[tuple[tuple[str | int, ...], str]]:
        for path, leaf in leaves(data):
            yield from ((path, copies[text]) for text in plain_texts(leaf) & copies.keys())

    for cluster in bundle.clusters.values():
        for path, origin in found_in(_of_cluster(cluster)):
            yield _exposed(cluster.fragment.at, dotted(path), origin, cluster.name)
    for item in others:
        for path, origin in found_in(_in_clear(item.manifest)):
            yield _exposed(item.at, dotted(path), origin)
    for release in releases:
        addon, cluster_name = bundle.addons[release.addon], release.cluster.name
        in_values = dict(found_in(release.values))
        for path, origin in in_values.items():
            written = Explained(addon, release).value(path)
            at = written.at if written and written.at else addon.fragment.at
            yield _exposed(at, "this", origin, cluster_name)
        for origin in {o for _, o in found_in(list(_of_releases([release])))}:
            if origin not in in_values.values():
                yield _exposed(addon.fragment.at, "the add-on", origin, cluster_name)


def concealed_object(manifest: Manifest, bundle: Bundle) -> Manifest:
    """One of a bundle's objects with marks on its literal secrets, to print it or to store it."""
    is_set = manifest["kind"] == "ApplicationSet"
    addon_set = (
        bundle.addon_sets.get(first_set_of(manifest["metadata"]["name"])[0]) if is_set else None
    )
    if addon_set is None or "spec" not in manifest:
        marked: Manifest = concealed(manifest)
        return marked
    entries = addon_set.entries.values()
    parts = [(e.source, e.values, e.further_sources, e.annotations, e.settings) for e in entries]
    if not holds_literal_secret(parts):
        return manifest
    # The entries' text is cut into pieces, in which no search would find the secret.
    texts = {key: manifest["spec"][key] for key in ("generators", "templatePatch")}
    return manifest | {"spec": manifest["spec"] | mark_sensitive(texts, "an add-on's entries")}


def _of_cluster(cluster: FleetCluster) -> Value:
    return {"labels": cluster.own_labels, "annotations": cluster.annotations}


def _in_clear(manifest: Value) -> Value:
    return {key: part for key, part in manifest.items() if key != "stringData"}


def _of_releases(releases: list[Release]) -> Iterator[Value]:
    """All that the releases put in clear, less what they take from their clusters."""
    for each in {id(release.options): release.options for release in releases}.values():
        yield [each.source, each.labels, each.annotations, each.settings, each.namespace]
    yield [release.entry.values for release in releases]
    yield [release.values for release in releases if release.entry.values_repo]
    yield [release.entry.further_sources for release in releases]
    yield [[s.labels, s.annotations] for release in releases for s in release.secrets]


def _exposed(at: Location, what: str, origin: str, *clusters: str) -> Problem:
    cause = f"{what} repeats {origin}, which is sensitive, and would be stored in clear"
    fix = (
        "put it under an add-on's secrets:, or add | nonsensitive where it is read if it is no "
        "secret; for inlineSensitive, take it from the stack's secrets or a sensitive output"
    )
    return Problem("sensitive", at, cause, fix, clusters=clusters)
