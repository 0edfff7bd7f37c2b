"""Our table of an ApplicationSet's fields agrees with Argo CD's own CRD."""

import yaml

from appset_bridge._engine.schema import SET_SPEC
from appset_bridge._engine.shapes import ListOf, MapOf, Struct
from support.outside_data import ARGOCD_CRDS, needs_argocd_crds

TYPES = {str: "string", bool: "boolean", int: "integer"}
FROM_3_5 = (".tagPrefix", ".syncSource.repoURL")  # which the CRD of 3.4 lacks


def differences(shape, schema, path):
    if isinstance(shape, Struct):
        required = {name for name, field in shape.fields.items() if field.required}
        newer = {name for name in shape.fields if f"{path}.{name}".endswith(FROM_3_5)}
        if odd := (shape.fields.keys() ^ schema["properties"].keys()) - newer:
            yield path, "fields", odd
        if required != set(schema.get("required", ())):
            yield path, "required", required ^ set(schema.get("required", ()))
        for name in shape.fields.keys() & schema["properties"].keys():
            inner = schema["properties"][name]
            yield from differences(shape.fields[name].shape, inner, f"{path}.{name}")
    elif isinstance(shape, ListOf | MapOf):
        inner = schema["items" if isinstance(shape, ListOf) else "additionalProperties"]
        yield from differences(shape.item, inner, path + "[]")
    elif shape in TYPES and TYPES[shape] != schema["type"]:
        yield path, "type", schema["type"]


@needs_argocd_crds
def test_fields_types_and_required():
    crd = yaml.load((ARGOCD_CRDS / "applicationset-crd.yaml").read_text(), yaml.CSafeLoader)
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    assert list(differences(SET_SPEC, schema, "spec")) == []
