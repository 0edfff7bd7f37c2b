"""Our models of an ApplicationSet accept a manifest and have the fields of Argo CD's CRD."""

import typing

import jsonschema
import yaml
from pydantic import BaseModel

from appset_bridge._appsets.models.application_set import ApplicationSet, SetSpec
from support.outside_data import ARGOCD_CRDS, needs_argocd_crds
from support.selectors import application_set, clusters, matrix, rows


def test_the_schema_describes_a_manifest():
    validator = jsonschema.Draft202012Validator(ApplicationSet.model_json_schema())
    validator.validate(application_set(matrix(rows({"a": 1}), clusters({"not": "a=b"}))))
    assert not validator.is_valid(application_set({"git": {"repoURL": 1}}))


@needs_argocd_crds
def test_the_models_have_every_field_of_argo_cds_crd():
    definition = yaml.load((ARGOCD_CRDS / "applicationset-crd.yaml").read_text(), yaml.CSafeLoader)
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    assert list(differences(SetSpec, schema["properties"]["spec"], "spec")) == []


def model_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, typing.get_args(annotation))), None)


def differences(model, schema, path):
    """Fields of Argo CD's CRD that the model lacks, or requires when the CRD does not."""
    schema = schema.get("items", schema)
    model.model_rebuild()
    fields = {info.alias: info for info in model.model_fields.values()}
    for key, part in schema.get("properties", {}).items():
        if key not in fields or (
            fields[key].is_required() and key not in schema.get("required", ())
        ):
            yield f"{path}.{key}"
        elif inner := model_in(fields[key].annotation):
            yield from differences(inner, part, f"{path}.{key}")
