"""Compute an add-on's Helm values for one cluster, layer by layer."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeAlias

from appset_bridge._core.helm_text import loses_last_line
from appset_bridge._core.marks import Sensitive, Unknown, Value, has_type, marks_in
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, Step, warning
from appset_bridge._core.validation import sensitive_problem
from appset_bridge._expr.j2 import J2, compile_j2
from appset_bridge._expr.merge import merge_values
from appset_bridge._expr.misplaced import dollars_in_j2, expressions_in_plain_file
from appset_bridge._expr.template import BROKEN, Template
from appset_bridge._expr.truth import FALSE_TEXTS
from appset_bridge._expr.values_file import read_values
from appset_bridge._fleet.addons.layers import PER_RELEASE, Layer
from appset_bridge._fleet.evaluation import wrong_type
from appset_bridge._fleet.includes import missing_file
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.kinds.history_limit import stored_size
from appset_bridge._fleet.misread_values import false_texts, lost_digits

# With valuesRepo no size limit holds for a file, and each cluster copies the maps that it changes.
MAX_COPIED_KEYS = 10_000_000
_NOTHING: dict[str, Value] = {}
_MOST_EXACT = 2**53  # Helm rounds a larger number
_MOST_BYTES_A_CHARACTER = 7  # \\u0000
_SMALL_BYTES = 8 * 1024
_NOT_PLAIN = _SMALL_BYTES + 1
_PER_ADDON = ("addon", "each", "values")  # names that differ between the add-ons of a cluster


class Piece(NamedTuple):
    """One layer of Helm values: a values file, or one `values` key."""

    data: Value
    at: Location
    size: int = 0  # the most bytes that it takes in an Application
    plain_file: str | None = None  # the path, if Argo CD can read it from Git as it is
    written: Value = None  # a `values` key before evaluation
    j2: J2 | None = None


_File: TypeAlias = tuple[str, Piece | J2 | None]  # a values file's path, and its content if any


@dataclass(slots=True)
class Computed:
    values: Value = field(default_factory=lambda: _NOTHING)
    pieces: list[Piece] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


@dataclass(slots=True)
class OptionalFile:
    """An optional entry of `valuesFiles`, and the paths that it has given for any cluster."""

    layer: Fragment
    index: int
    paths: set[str] = field(default_factory=set)
    found: set[str] = field(default_factory=set)

    @property
    def at(self) -> Location:
        return self.layer.at.child("valuesFiles", self.index)


class ValuesFiles:
    """Reads and parses each file once for the whole fleet."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._parsed: dict[str, Piece | J2 | BadInput | None] = {}
        self.warnings: dict[str, list[Problem]] = {}  # by path
        self.filled: dict[str, bool] = {}  # by path: whether it has more than white space
        self.optional: dict[tuple[str, tuple[Step, ...], int], OptionalFile] = {}
        # The pieces that add-ons share: by `_shared_key`, and then by the cluster's name.
        self.shared: dict[Hashable, dict[str, Piece]] = {}

    def note_optional(self, layer: Fragment, index: int, path: str, *, found: bool) -> None:
        key = (layer.at.file, layer.at.path, index)
        if key not in self.optional:
            self.optional[key] = OptionalFile(layer, index)
        self.optional[key].paths.add(path)
        if found:
            self.optional[key].found.add(path)

    def get(self, path: str) -> Piece | J2 | None:
        if path not in self._parsed:
            try:
                text = self.inputs.text(path)
                if text is not None:
                    self.filled[path] = bool(text.strip())
                parse = compile_j2 if path.endswith(".j2") else _plain_file
                self._parsed[path] = None if text is None else parse(text, path)
                check = dollars_in_j2 if path.endswith(".j2") else expressions_in_plain_file
                self.warnings[path] = list(check(text or "", path))
                if isinstance(plain := self._parsed[path], Piece):
                    self.warnings[path] += lost_digits(plain.data, plain.at)
                    self.warnings[path] += false_texts(plain.data, plain.at, plain.data)
            except BadInput as error:
                self._parsed[path] = error
        parsed = self._parsed[path]
        if isinstance(parsed, BadInput):
            raise BadInput(*parsed.problems)
        return parsed


def _plain_file(text: str, path: str) -> Piece:
    document = read_values(text, path)
    in_git = None if loses_last_line(text) else path
    return Piece(document.data, document.at, stored_size(document.data), plain_file=in_git)


class Values:
    """Merges an add-on's Helm values. Work that does not depend on the cluster is done once."""

    def __init__(self, files: ValuesFiles, *, allow_sensitive: bool) -> None:
        self._files = files
        self._allow_sensitive = allow_sensitive
        # Both are keyed by ids, and hold the objects so that no id is used again.
        self._pieces: dict[tuple[int, int], tuple[Value, Piece]] = {}
        self._merges: dict[tuple[int, int], tuple[Value, Value, Value]] = {}
        self._constant_files: dict[Layer, list[_File]] = {}
        self._shared: dict[int, dict[str, Piece] | None] = {}  # by the id of a source
        self._merges_counted = 0
        self._copied_keys = 0

    def compute(self, layers: Sequence[Layer], scope: Scope, problems: Problems) -> Computed:
        computed = Computed()
        for layer in layers:
            for piece in self._pieces_of(layer, scope, computed, problems):
                computed.pieces.append(piece)
                computed.values = self.merged(computed.values, piece.data)
        return computed

    def merged(self, base: Value, layer: Value) -> Value:
        if base is _NOTHING:
            return layer
        key = (id(base), id(layer))
        if (known := self._merges.get(key)) is None:
            known = self._merges[key] = (base, layer, merge_values(base, layer))
        return known[2]

    def split(self, computed: Computed) -> tuple[list[str], Value]:
        """Split values into plain files that Argo CD can read from Git, and the rest."""
        pieces = computed.pieces
        leading = next((n for n, piece in enumerate(pieces) if not piece.plain_file), len(pieces))
        in_git, carried = _NOTHING, _NOTHING
        for piece in pieces[:leading]:
            in_git = self.merged(in_git, piece.data)
        for piece in pieces[leading:]:
            carried = self.merged(carried, piece.data)
        news = islice(reversed(self._merges.values()), len(self._merges) - self._merges_counted)
        self._copied_keys += sum(_keys_copied(base, layer) for base, layer, _ in news)
        self._merges_counted = len(self._merges)
        if self._copied_keys > MAX_COPIED_KEYS:
            cause = (
                "the clusters' own values change maps that hold too many keys: "
                f"the limit is {MAX_COPIED_KEYS:,} over all clusters"
            )
            fix = "put the large part under a key that no cluster changes, or split the fleet"
            raise BadInput(Problem("too-large", pieces[-1].at, cause, fix))
        # Later layers that null a map and then fill it again cannot be said in one layer.
        whole = self.merged(in_git, carried)
        if whole is not computed.values and whole != computed.values:
            return [], computed.values
        return [piece.plain_file for piece in pieces[:leading] if piece.plain_file], carried

    def _pieces_of(
        self, layer: Layer, scope: Scope, computed: Computed, problems: Problems
    ) -> Iterator[Piece]:
        """Yield a layer's values files and `values` lazily, since each can read those before it."""
        if "valuesFiles" in layer.templates:
            for path, content in self._files_of(layer, scope, problems):
                computed.files.append(path)
                if isinstance(content, Piece):
                    yield content
                elif content is not None:
                    yield self._computed(content, layer, scope, computed.values, problems)
        if "values" in layer.templates:
            yield self._computed(None, layer, scope, computed.values, problems)

    def _files_of(self, layer: Layer, scope: Scope, problems: Problems) -> list[_File]:
        """A layer's `valuesFiles`. Those that are the same for every cluster are looked up once."""
        if layer in self._constant_files:
            return self._constant_files[layer]
        found, files = Problems(), []
        with found.caught():
            for index, file in enumerate(layer.field("valuesFiles", scope) or ()):
                path = layer.fragment.path(file["path"])
                files.append((path, self._file(layer.fragment, index, path, file, found)))
        problems.add(*found.errors, *found.warnings)
        if not (found.errors or found.warnings or "valuesFiles" in layer.varying):
            self._constant_files[layer] = files
        return files

    def _file(
        self, layer: Fragment, index: int, path: str, file: Value, problems: Problems
    ) -> Piece | J2 | None:
        with problems.caught():
            content = self._files.get(path)
            problems.extend(self._files.warnings[path])
            if file["optional"]:
                self._files.note_optional(layer, index, path, found=bool(content))
            elif content is None:
                otherwise = "To go on without it, write {path: …, optional: true}."
                at = layer.at.child("valuesFiles", index)
                raise BadInput(missing_file(path, self._files.inputs, at, otherwise))
            return content
        return Piece(BROKEN, layer.at)

    def _computed(
        self, j2: J2 | None, layer: Layer, scope: Scope, earlier: Value, problems: Problems
    ) -> Piece:
        source = j2 or layer.templates["values"]
        key = (id(source), id(earlier) if "values" in source.names else 0)
        if key in self._pieces:
            return self._pieces[key][1]
        written = None if j2 else layer.fragment.data["values"]
        is_first = id(source) not in self._shared
        if is_first:
            known = _shared_key(source, written)
            self._shared[id(source)] = self._files.shared.setdefault(known, {}) if known else None
        shared = self._shared[id(source)]
        if shared and not is_first and (same := shared.get(scope["cluster"]["name"])):
            return same if j2 else Piece(same.data, layer.values_at, same.size, None, written)
        if "values" in source.names:
            scope = {**scope, "values": earlier}
        if j2:
            try:
                document = j2.render(scope)
            except BadInput as error:
                problems.extend(error.problems)
                return Piece(BROKEN, layer.fragment.at)
            data, at = document.data, document.at
        else:
            data = layer.templates["values"].evaluate(scope, problems.errors)
            at = layer.values_at
        if is_first:
            problems.extend(lost_digits(data, at))
        size = _plain_size(data) if type(data) is dict else _NOT_PLAIN
        needs_checks = size > _SMALL_BYTES  # few do, and there is a piece for each Application
        if needs_checks:
            if faults := list(self._faults(data, at)):
                problems.extend(faults)
                data = BROKEN
            problems.add(*rounding_warnings(data, at), *false_texts(data, at, written))
            size = stored_size(data)
        piece = Piece(data, at, size, None, written, j2)
        if source.names.isdisjoint(PER_RELEASE):
            self._pieces[key] = (earlier, piece)
        elif shared is not None and not needs_checks:
            shared[scope["cluster"]["name"]] = piece
        return piece

    def _faults(self, data: Value, at: Location) -> Iterator[Problem]:
        if not has_type(data, dict | Unknown):
            yield wrong_type(data, at, "a map")
        elif not self._allow_sensitive:
            for path, mark in marks_in(data):
                if isinstance(mark, Sensitive):
                    yield sensitive_problem(mark, at.child(*path), helm_values=True)


def _shared_key(source: J2 | Template, written: Value) -> Hashable:
    """Equal for sources that give one result on a cluster, as `defaults` does for each add-on.

    None if the result may depend on the add-on.
    """
    if not source.names.isdisjoint(_PER_ADDON) or any(marks_in(written)):
        return None
    return id(source) if isinstance(source, J2) else repr(written)


def _plain_size(value: Value) -> int:
    """A quick upper bound of ``stored_size``, or ``_NOT_PLAIN`` if a check may find a fault."""
    if type(value) is str:
        return _NOT_PLAIN if value in FALSE_TEXTS else _MOST_BYTES_A_CHARACTER * (len(value) + 1)
    if type(value) is dict:
        keys = sum(map(len, value)) + len(value) + 1
        return _MOST_BYTES_A_CHARACTER * keys + sum(map(_plain_size, value.values()))
    if type(value) is list:
        return 3 + sum(map(_plain_size, value))
    is_plain = value is None or (isinstance(value, int | float) and abs(value) <= _MOST_EXACT)
    return 32 if is_plain else _NOT_PLAIN


def _keys_copied(base: Value, layer: Value) -> int:
    if type(base) is not dict or type(layer) is not dict:
        return 0
    return len(base) + sum(_keys_copied(base[key], layer[key]) for key in layer if key in base)


def rounding_warnings(data: Value, at: Location) -> Iterator[Problem]:
    for path in _rounded(data):
        cause = "Helm rounds an integer that is over 2^53"
        yield warning("rounded", at.child(*path), cause, "add | string")


def _rounded(value: Value, path: tuple[Step, ...] = ()) -> Iterator[tuple[Step, ...]]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if type(item) is not str:
                yield from _rounded(item, (*path, step))
    elif isinstance(value, int) and abs(value) > _MOST_EXACT:
        yield path
