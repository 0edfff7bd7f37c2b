"""Compute an add-on's Helm values for one cluster, layer by layer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from appset_bridge._core.marks import Sensitive, Unknown, Value, has_type, marks_in
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, Step, warning
from appset_bridge._core.validation import sensitive_problem
from appset_bridge._core.yaml_read import Document
from appset_bridge._expr.j2 import J2, compile_j2
from appset_bridge._expr.merge import merge_values
from appset_bridge._expr.misplaced import dollars_in_j2, expressions_in_plain_file
from appset_bridge._expr.template import BROKEN
from appset_bridge._expr.values_file import read_values
from appset_bridge._fleet.addons.layers import PER_RELEASE, Layer
from appset_bridge._fleet.evaluation import wrong_type
from appset_bridge._fleet.includes import missing_file
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope

# With valuesRepo no size limit holds for a file, and each cluster copies the maps that it changes.
MAX_COPIED_KEYS = 10_000_000
_NOTHING: dict[str, Value] = {}


@dataclass(frozen=True, slots=True)
class Piece:
    """One layer of Helm values: a values file, or one `values` key."""

    data: Value
    at: Location
    plain_file: str | None = None
    written: Value = None  # a `values` key before evaluation
    j2: J2 | None = None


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
        self._parsed: dict[str, Document | J2 | BadInput | None] = {}
        self.warnings: dict[str, list[Problem]] = {}  # by path
        self.optional: dict[tuple[str, tuple[Step, ...], int], OptionalFile] = {}

    def note_optional(self, layer: Fragment, index: int, path: str, *, found: bool) -> None:
        key = (layer.at.file, layer.at.path, index)
        if key not in self.optional:
            self.optional[key] = OptionalFile(layer, index)
        self.optional[key].paths.add(path)
        if found:
            self.optional[key].found.add(path)

    def get(self, path: str) -> Document | J2 | None:
        if path not in self._parsed:
            try:
                text = self.inputs.text(path)
                parse = compile_j2 if path.endswith(".j2") else read_values
                self._parsed[path] = None if text is None else parse(text, path)
                check = dollars_in_j2 if path.endswith(".j2") else expressions_in_plain_file
                self.warnings[path] = list(check(text or "", path))
            except BadInput as error:
                self._parsed[path] = error
        parsed = self._parsed[path]
        if isinstance(parsed, BadInput):
            raise BadInput(*parsed.problems)
        return parsed


class Values:
    """Merges an add-on's Helm values. Work that does not depend on the cluster is done once."""

    def __init__(self, files: ValuesFiles, *, allow_sensitive: bool) -> None:
        self._files = files
        self._allow_sensitive = allow_sensitive
        # Both are keyed by ids, and hold the objects so that no id is used again.
        self._pieces: dict[tuple[int, int], tuple[Value, Piece]] = {}
        self._merges: dict[tuple[int, int], tuple[Value, Value, Value]] = {}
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
        if key not in self._merges:
            self._merges[key] = (base, layer, merge_values(base, layer))
            self._copied_keys += _keys_copied(base, layer)
        return self._merges[key][2]

    def split(self, computed: Computed) -> tuple[list[str], Value]:
        """Split values into plain files that Argo CD can read from Git, and the rest."""
        pieces = computed.pieces
        leading = next((n for n, piece in enumerate(pieces) if not piece.plain_file), len(pieces))
        in_git, carried = _NOTHING, _NOTHING
        for piece in pieces[:leading]:
            in_git = self.merged(in_git, piece.data)
        for piece in pieces[leading:]:
            carried = self.merged(carried, piece.data)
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
        at = layer.fragment.at
        files: Value = None
        if "valuesFiles" in layer.templates:
            with problems.caught():
                files = layer.field("valuesFiles", scope)
        for index, file in enumerate(files or ()):
            path = layer.fragment.path(file["path"])
            computed.files.append(path)
            try:
                parsed = self._files.get(path)
                problems.extend(self._files.warnings[path])
                if file["optional"]:
                    self._files.note_optional(layer.fragment, index, path, found=bool(parsed))
                elif parsed is None:
                    otherwise = "To go on without it, write {path: …, optional: true}."
                    here = at.child("valuesFiles", index)
                    raise BadInput(missing_file(path, self._files.inputs, here, otherwise))
                if isinstance(parsed, Document):
                    yield Piece(parsed.data, parsed.at, plain_file=path)
                elif parsed is not None:
                    yield self._computed(parsed, layer, scope, computed.values, problems)
            except BadInput as error:
                problems.extend(error.problems)
                yield Piece(BROKEN, at)
        if "values" in layer.templates:
            yield self._computed(None, layer, scope, computed.values, problems)

    def _computed(
        self, j2: J2 | None, layer: Layer, scope: Scope, earlier: Value, problems: Problems
    ) -> Piece:
        source = j2 or layer.templates["values"]
        key = (id(source), id(earlier) if "values" in source.names else 0)
        if key in self._pieces:
            return self._pieces[key][1]
        if "values" in source.names:
            scope = {**scope, "values": earlier}
        if j2:
            document = j2.render(scope)
            piece = Piece(document.data, document.at, j2=j2)
        else:
            data = layer.templates["values"].evaluate(scope, problems.errors)
            piece = Piece(
                data, layer.fragment.at.child("values"), written=layer.fragment.data["values"]
            )
        if faults := list(self._faults(piece)):
            problems.extend(faults)
            piece = Piece(BROKEN, piece.at)
        problems.extend(rounding_warnings(piece.data, piece.at))
        if source.names.isdisjoint(PER_RELEASE):
            self._pieces[key] = (earlier, piece)
        return piece

    def _faults(self, piece: Piece) -> Iterator[Problem]:
        if not has_type(piece.data, dict | Unknown):
            yield wrong_type(piece.data, piece.at, "a map")
        elif not self._allow_sensitive:
            for path, mark in marks_in(piece.data):
                if isinstance(mark, Sensitive):
                    yield sensitive_problem(mark, piece.at.child(*path), helm_values=True)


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
    elif isinstance(value, int) and abs(value) > 2**53:
        yield path
