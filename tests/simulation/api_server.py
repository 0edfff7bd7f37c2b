"""A Kubernetes API server in memory: versions, preconditions, finalizers and field managers."""

import re
from itertools import count

_TERM = re.compile(r"(!?)([^,=! ]+)(?:(!?=)([^,]*)| in \(([^)]*)\))?")
_SERVER_FIELDS = {"name", "namespace", "uid", "resourceVersion", "managedFields"}


class Refused(Exception):
    def __init__(self, status):
        self.status = status


class ApiServer:
    """Objects are found by (plural, namespace, name), and are never changed in place.

    Each of ``observers`` is called with the server, the key, and the old and the new object.
    """

    def __init__(self, name):
        self.name, self.objects, self.observers = name, {}, []
        self._versions = count(2)
        self._fields = {}  # by key, and then by manager and operation: the paths that it owns

    def list(self, plural, selector=""):
        return [
            each
            for key, each in sorted(self.objects.items())
            if key[0] == plural and matches(selector, each)
        ]

    def create(self, key, body, manager):
        if key in self.objects:
            raise Refused(409)
        return self._store(key, body, {(manager, "Update"): _paths(body)})

    def patch(self, key, changes, manager):
        """A JSON merge patch."""
        if key not in self.objects:
            raise Refused(404)
        self._check(key, changes.get("metadata", {}))
        new = merged(self.objects[key], changes)
        changed = self._changed(key, changes)
        fields = {who: own - changed for who, own in self._fields[key].items()}
        mine = fields.get((manager, "Update"), set())
        fields[manager, "Update"] = mine | {p for p in changed if _at(new, p) is not None}
        return self._store(key, new, fields)

    def apply(self, key, body, manager):
        """A forced server-side apply."""
        me, sent = (manager, "Apply"), _paths(body)
        if key not in self.objects:
            if "uid" in body["metadata"]:
                raise Refused(409)
            return self._store(key, body, {me: sent})
        self._check(key, body["metadata"])
        changed, new = self._changed(key, body), self.objects[key]
        others = {who: own - changed for who, own in self._fields[key].items() if who != me}
        for path in self._fields[key].get(me, set()).difference(sent, *others.values()):
            new = _without(new, path)
        return self._store(key, merged(new, body), others | {me: sent})

    def delete(self, key, preconditions=None, propagation=None):
        if (old := self.objects.get(key)) is None:
            raise Refused(404)
        self._check(key, preconditions or {})
        finalizers = [*old["metadata"].get("finalizers", ())]
        finalizers += {"Foreground": ["foregroundDeletion"], "Orphan": ["orphan"]}.get(
            propagation, []
        )
        metadata = {"deletionTimestamp": "2030-01-01T00:00:00Z", "finalizers": finalizers}
        return self.replace(key, merged(old, {"metadata": metadata}))

    def replace(self, key, new):
        """A controller's write, which takes no field from anyone."""
        return self._store(key, new, self._fields.get(key, {}))

    def _check(self, key, given):
        live = self.objects[key]["metadata"]
        if any(given.get(each, live[each]) != live[each] for each in ("uid", "resourceVersion")):
            raise Refused(409)

    def _changed(self, key, body):
        return {p for p in _paths(body) if _at(body, p) != _at(self.objects[key], p)}

    def _store(self, key, new, fields):
        old = self.objects.get(key)
        fields = {who: own for who, own in fields.items() if own}
        if new == old and fields == self._fields[key]:
            return old
        version = str(next(self._versions))
        metadata = {k: v for k, v in new["metadata"].items() if v not in ({}, [])}
        metadata |= {"resourceVersion": version, "managedFields": _managed_fields(fields)}
        metadata["uid"] = old["metadata"]["uid"] if old else f"{self.name}-{version}"
        new = new | {"metadata": metadata}
        if key[0] == "secrets":
            new.setdefault("type", "Opaque")
        if "deletionTimestamp" in metadata and "finalizers" not in metadata:
            del self.objects[key], self._fields[key]
        else:
            self.objects[key], self._fields[key] = new, fields
        for observer in list(self.observers):
            observer(self, key, old, self.objects.get(key))
        return new


def matches(selector, manifest):
    labels = manifest["metadata"].get("labels", {})
    for negated, key, operator, value, values in _TERM.findall(selector):
        if operator:
            holds = (labels.get(key) == value) == (operator == "=")
        else:
            holds = labels.get(key) in values.split(",") if values else key in labels
        if holds == bool(negated):
            return False
    return True


def merged(old, changes):
    if not isinstance(changes, dict):
        return changes
    new = dict(old) if isinstance(old, dict) else {}
    for key, value in changes.items():
        if value is None:
            new.pop(key, None)
        else:
            new[key] = merged(new.get(key), value)
    return new


def _paths(data, path=()):
    """The paths of the fields that a manager can own. A list is one field."""
    if not isinstance(data, dict):
        return {path}
    skipped = {(): {"apiVersion", "kind"}, ("metadata",): _SERVER_FIELDS}.get(path, ())
    return {p for k, v in data.items() if k not in skipped for p in _paths(v, (*path, k))}


def _at(data, path):
    for step in path:
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _without(data, path):
    rest = dict(data)
    if len(path) > 1 and (inner := _without(data.get(path[0], {}), path[1:])):
        rest[path[0]] = inner
    else:
        rest.pop(path[0], None)
    return rest


def _managed_fields(fields):
    entries = []
    for (manager, operation), paths in fields.items():
        tree = {}
        for path in paths:
            node = tree
            for step in path:
                node = node.setdefault(f"f:{step}", {})
        entries.append({"manager": manager, "operation": operation, "fieldsV1": tree})
    return entries
