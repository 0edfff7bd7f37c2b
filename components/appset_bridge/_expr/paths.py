"""Look-ups such as `a.b[0]`: their results, their missing keys, and the paths that they read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from appset_bridge._core.marks import JsonText, Sensitive, Unknown, Value, as_text, kind_of
from appset_bridge._core.problems import Step, counted, dotted, suggestion
from appset_bridge._expr.failures import Failure, wrong_type
from appset_bridge._expr.runtime import Code, EvaluationState, Marks, Missing, TemplateObject, guess
from appset_bridge._expr.usage import OTHER_NAMES, Sources, sources_in

_ABSENT = object()
_PLAIN_MAPS = (dict, Sources)
_OPAQUE = (Sensitive, Unknown, JsonText, Missing)
_GROUP_FIELDS = {"grouper": 0, "list": 1}  # of the pairs that `groupby` gives


@dataclass(frozen=True, slots=True)
class Path:
    """A name, or any expression, and the look-ups after it. A step may be computed."""

    root: str | Code
    steps: tuple[Step | Code, ...] = ()

    def compile(self, *, noted: bool = True) -> Code:
        """Compile the look-up. Unless ``noted`` is false, it records the source values it reads."""
        root, steps, walk = self.root, self.steps, self.walk
        if not isinstance(root, str):
            return walk
        is_computed = any(map(callable, steps))
        may_be_source = (noted or is_computed) and root not in OTHER_NAMES

        def read(run: EvaluationState) -> Value:
            """A quick way through plain maps. Anything else takes the general one."""
            keys = self._keys(run) if is_computed else steps
            value = start = run.scope.get(root, _ABSENT)
            for key in keys:
                is_plain = type(value) in _PLAIN_MAPS and type(key) is str
                if not is_plain or (value := value.get(key, _ABSENT)) is _ABSENT:
                    value = _ABSENT
                    break
            if value is _ABSENT:
                return self._look_up(run, whole=True, keys=list(keys))[0]
            if may_be_source and (sources := sources_in(run.scope)):
                sources.note(start, keys)
            return value

        return read

    def walk(self, run: EvaluationState) -> Value:
        return self._look_up(run, whole=True)[0]

    def exists(self, run: EvaluationState) -> Value:
        """The `is defined` test.

        For an unmarked map the answer is unmarked, whatever the key holds.
        """
        value, plain = self._look_up(run, whole=False)
        return existence(run, value, plain and isinstance(self.root, str))

    def pluck(self, run: EvaluationState, item: Value) -> tuple[Value, bool]:
        """Follow the steps from an item. Also says whether only plain look-ups led there."""
        return self._follow(run, item, self._keys(run), ())

    def reference(self, scope: Mapping[str, Value] | None) -> tuple[Step, ...]:
        """The path, up to the first step that is not known to be plain text or a number."""
        known = list(self._trail())
        for step in self.steps:
            key = (
                guess(EvaluationState(scope), step)
                if callable(step) and scope is not None
                else step
            )
            if type(key) is not str and type(key) is not int:
                break
            known.append(key)
        return tuple(known)

    def _look_up(
        self, run: EvaluationState, *, whole: bool, keys: list[Value] | None = None
    ) -> tuple[Value, bool]:
        start = self._start(run)
        keys = self._keys(run) if keys is None else keys
        if self.root not in OTHER_NAMES and (sources := sources_in(run.scope)):
            sources.note(start, keys, whole=whole)
        return self._follow(run, start, keys, self._trail())

    def _trail(self) -> tuple[Step, ...]:
        return (self.root,) if isinstance(self.root, str) else ()

    def _keys(self, run: EvaluationState) -> list[Value]:
        return [step(run) if callable(step) else step for step in self.steps]

    def _start(self, run: EvaluationState) -> Value:
        if not isinstance(self.root, str):
            return self.root(run)
        value = run.scope.get(self.root, _ABSENT)
        return Missing(partial(_no_name, self.root, run.scope)) if value is _ABSENT else value

    def _follow(
        self, run: EvaluationState, value: Value, keys: list[Value], trail: tuple[Step, ...]
    ) -> tuple[Value, bool]:
        marks = Marks()
        for done, key in enumerate(keys):
            if type(value) in _OPAQUE or type(key) in _OPAQUE:
                try:
                    value, key = marks.lift(run, value), marks.lift(run, key)
                except Failure as failure:
                    raise marks.hush(failure) from None
                if marks.unknown is not None:
                    return marks.over(run, self._candidates(run, value, keys[done + 1 :])), False
            found = _child(value, key)
            if found is _ABSENT:
                before = (*trail, *keys[:done]) if trail and not marks.found else ()
                found = Missing(partial(self._no_key, value, key, before))
            value = found
        return marks.over(run, value), bool(keys) and not marks.found

    def _candidates(self, run: EvaluationState, holder: Value, keys: list[Value]) -> list[Value]:
        """What the rest of the path could give, whichever item an unknown key picks."""
        items = holder.values() if isinstance(holder, Mapping) else holder
        if not isinstance(holder, Mapping | list):
            return keys
        run.charge(len(holder))

        def rest(item: Value, run: EvaluationState) -> Value:
            return self._follow(run, item, keys, ())[0]

        return [guess(run, partial(rest, item)) for item in items]

    def _no_key(self, holder: Value, key: Value, trail: tuple[Value, ...]) -> Failure:
        trail = tuple(step if isinstance(step, str | int) else "…" for step in trail)
        name = dotted(trail) or "the value"
        quiet = "a look-up finds nothing"
        if isinstance(self.root, str) and self.root:
            quiet = f"the look-up in {dotted(self.reference(None))} finds nothing"
        if isinstance(holder, TemplateObject):
            name, holder = holder.kind, holder.fields
        if not isinstance(key, str | int):
            fix = "use text as a key, and a whole number as an index"
            return wrong_type(f"{kind_of(key)} cannot be a key or an index", fix)
        if isinstance(holder, Mapping):
            return _no_entry(name, holder, as_text(key), trail, quiet)
        if isinstance(holder, list) and isinstance(key, int):
            cause = f"{name} has no index {key}: it holds {counted(len(holder), 'item')}"
            return Failure("unknown-key", cause, "indexes start at 0; or add | default(…)", quiet)
        fix = "check the path, or add | default(…)"
        if isinstance(holder, list):
            fix = f"pick one item with [0], or all with | map(attribute='{key}')"
        elif isinstance(holder, str):
            fix = "if the text is JSON, parse it first with | fromjson; a method needs its ()"
        cause = f'{name} is {kind_of(holder)}, so it has no "{key}"'
        return Failure("unknown-key", cause, fix, quiet)


def attribute(name: Value) -> Path:
    """The path that a filter's `attribute='a.0.b'` stands for."""
    if name is None:
        return Path("")
    if not isinstance(name, str | int):
        raise wrong_type(f"{kind_of(name)} cannot name an attribute", "use text, as in 'a.b'")
    parts = str(name).split(".")
    return Path("", tuple(int(part) if part.isdecimal() else part for part in parts))


def existence(run: EvaluationState, value: Value, certain: bool = False) -> Value:
    """Whether a value is defined. The answer gets the value's marks, unless ``certain`` is set."""
    if type(value) is Missing:
        return False if value.origin is None else Sensitive(False, value.origin)
    if certain:
        return True
    marks = Marks()
    marks.lift(run, value)
    return marks.over(run, True)


def _child(holder: Value, key: Value) -> Value:
    if type(holder) is TemplateObject:
        holder = holder.fields
    if type(holder) is dict or isinstance(holder, Mapping):
        # Keys are always text here, also those that were written as numbers.
        return holder.get(as_text(key), _ABSENT) if isinstance(key, str | int) else _ABSENT
    if type(holder) is list and len(holder) == 2 and isinstance(key, str):
        key = _GROUP_FIELDS.get(key)
    if isinstance(holder, Sequence) and isinstance(key, int) and -len(holder) <= key < len(holder):
        return holder[key]
    return _ABSENT


def _no_name(name: str, scope: Mapping[str, Value]) -> Failure:
    fix = suggestion(name, scope, "The names here")
    if name in ("null", "nil"):
        fix = "write none"
    elif name == "inputs":
        fix = "pass them with Fleet.from_stack(inputs={…}), and give the command --program"
    return Failure("unknown-name", f'there is no name "{name}" here', fix)


def _no_entry(
    name: str, holder: Mapping[str, Value], key: str, trail: tuple[Step, ...], quiet: str
) -> Failure:
    code, cause, what, advice = "unknown-key", f'{name} has no key "{key}"', "Its keys", ""
    if trail == ("sources",):
        code, cause, what = "unknown-source", f'there is no source "{key}"', "The sources"
    elif len(trail) > 2 and (trail[0], trail[-1]) == ("sources", "outputs"):
        code, what = "unknown-output", "Its outputs"
        cause = f'source "{dotted(trail[1:-1])}" has no output "{key}"'
        advice = "\nTerraform drops an output that is null: if this one may be, add | default(…)."
    fix = suggestion(key, holder, what) + advice
    if dashed := next((other for other in holder if other.startswith(f"{key}-")), None):
        fix = f'a - after a dot means minus, so write ["{dashed}"] for that key. Or: {fix}'
    return Failure(code, cause, fix, quiet)
