"""The secrets whose copies a plan masks, on the old side as on the new."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from appset_bridge._applications.application import App
from appset_bridge._core.copies import Secrets, plain_texts, spellings
from appset_bridge._core.literal_secrets import literal_secrets
from appset_bridge._core.marks import Value
from appset_bridge._core.secret_texts import is_plain_word, secrets_in
from appset_bridge._fleet.known_secrets import known_secrets
from appset_bridge._fleet.objects.record import Record
from appset_bridge._fleet.objects.secret_data import decoded
from appset_bridge._plan.comparison import Comparison
from appset_bridge._report.diff import texts_in
from appset_bridge._report.held import held_pairs


def secrets_of_fleets(comparison: Comparison) -> Secrets:
    """The secrets of both fleets, of the hub's Secrets that change, and those written out."""
    objects = comparison.transition.changes.values()
    pairs = [(each.before, each.after) for each in comparison.changes]
    pairs += (each.apps for each in held_pairs(comparison) if each.apps)
    if not (objects or pairs):
        return Secrets()
    bundles = [each for each in (comparison.bundle, comparison.deployed.bundle) if each]
    apps = (app for pair in pairs for app in pair if app)
    replaced = [pair.before.get("stringData") for pair in objects if pair.before]
    found = [
        *(pair for bundle in bundles for pair in known_secrets(bundle)),
        *secrets_in(replaced, by_key=True),
        *literal_secrets([part for app in apps for part in _parts(app)]),
    ]
    public = comparison.bundle.scope["sources"].public
    return Secrets((pair for pair in found if not is_plain_word(pair[0])), public=public)


def secrets_of(
    before: App | None, after: App | None, record: Record | None, fleets: Secrets | None = None
) -> Secrets:
    """The sensitive texts to mask when an Application's two versions are compared.

    They include the content of new destination Secrets, which may have been in the old values, and
    each text of the Application that holds a secret of ``fleets``.
    """
    found: set[str] = set()
    for app in filter(None, (before, after)):
        if app.entry is None or app.entry.may_be_sensitive:
            found |= texts_in(app.manifest["spec"])
        if fleets:
            found |= {*filter(None, map(fleets.found_in, plain_texts(list(_parts(app)))))}
    if before and after and after.release:
        new = [s.data for s in after.release.secrets if not (record and s.key in record.secrets)]
        found |= _moved(texts_in(new), before) if new else set()
    return Secrets.in_use(found)


def _moved(encoded: set[str], before: App) -> set[str]:
    """Those values of a Secret's data that the Application had in clear."""
    old = "\0".join(plain_texts(list(_parts(before))))
    texts = set()
    for text in encoded:
        with suppress(ValueError):
            texts.add(decoded(text).strip())
    return {text for text in texts if text.isdigit() or any(s in old for s in spellings(text))}


def _parts(app: App) -> Iterator[Value]:
    """An Application's sources and values. An entry's are shared, which saves building it."""
    if app.entry:
        yield from (app.entry.source, app.entry.values, app.entry.further_sources)
        yield app.release.values if app.release else None  # also those that stay in Git
    else:
        yield app.manifest["spec"]
