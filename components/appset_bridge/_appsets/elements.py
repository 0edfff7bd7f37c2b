"""Write a list generator's elements in a form that reaches Argo CD unchanged."""

from appset_bridge._appsets.conform import as_typed, conform_free_form
from appset_bridge._appsets.context import GeneratorPosition
from appset_bridge._core.marks import Manifest, Value, first_unknown, to_json
from appset_bridge._core.problems import Location, Problem, Problems


def list_body(
    body: Manifest, at: Location, place: GeneratorPosition, problems: Problems
) -> Manifest:
    if not isinstance(body.get("elements"), list):
        return body
    at = at.child("elements")
    elements = body["elements"] if place.go_template else as_typed(body["elements"], at)
    dropped = Problems()
    delivered = conform_free_form(elements, at, dropped)
    # Where Argo CD renders the elements, it drops their nulls itself.
    if not dropped.warnings or place.rendered:
        return {**body, "elements": delivered}
    if place.go_template and body.get("elementsYaml", "") == "":
        return {**body, "elements": [], "elementsYaml": _as_json(elements)}
    cause, fix = "legacy tags take only text, and this is null", 'write "" for empty text'
    if place.go_template:
        cause, fix = "Pulumi would drop this null", "move the element into elementsYaml"
    problems.extend(Problem("null-dropped", each.at, cause, fix) for each in dropped.warnings)
    return body


def _as_json(elements: list[Value]) -> Value:
    """The elements as JSON text, in which Pulumi cannot drop a null."""
    unknown = first_unknown(elements)
    return to_json(elements) if unknown is None else unknown
