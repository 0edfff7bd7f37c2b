"""The fields of an Application and an ApplicationSet in Argo CD 3.4, in the order they render."""

from __future__ import annotations

from typing import Any

from appset_bridge._engine.shapes import (
    ANY_JSON,
    INT_OR_TEXT,
    JSON_MAP,
    Field,
    ListOf,
    MapOf,
    Struct,
    pointer,
    required,
)

_TEXTS = ListOf(str)
_TEXT_MAP = MapOf(str)
_PAIR = Struct(name=required(str), value=required(str))

_HELM = Struct(
    valueFiles=_TEXTS,
    parameters=ListOf(Struct(name=str, value=str, forceString=bool)),
    releaseName=str,
    values=str,
    fileParameters=ListOf(Struct(name=str, path=str)),
    version=str,
    passCredentials=bool,
    ignoreMissingValueFiles=bool,
    skipCrds=bool,
    valuesObject=pointer(JSON_MAP),
    namespace=str,
    kubeVersion=str,
    apiVersions=_TEXTS,
    skipTests=bool,
    skipSchemaValidation=bool,
)
_PATCH_TARGET = Struct(
    **dict.fromkeys(["group", "version", "kind", "name", "namespace"], str),
    annotationSelector=str,
    labelSelector=str,
)
_KUSTOMIZE = Struct(
    namePrefix=str,
    nameSuffix=str,
    images=_TEXTS,
    commonLabels=_TEXT_MAP,
    version=str,
    commonAnnotations=_TEXT_MAP,
    forceCommonLabels=bool,
    forceCommonAnnotations=bool,
    namespace=str,
    commonAnnotationsEnvsubst=bool,
    replicas=ListOf(Struct(name=required(str), count=required(INT_OR_TEXT))),
    patches=ListOf(Struct(path=str, patch=str, target=pointer(_PATCH_TARGET), options=MapOf(bool))),
    components=_TEXTS,
    ignoreMissingComponents=bool,
    labelWithoutSelector=bool,
    kubeVersion=str,
    apiVersions=_TEXTS,
    labelIncludeTemplates=bool,
)
_JSONNET_VARIABLES = ListOf(Struct(name=required(str), value=required(str), code=bool))
_DIRECTORY = Struct(
    recurse=bool,
    jsonnet=Struct(extVars=_JSONNET_VARIABLES, tlas=_JSONNET_VARIABLES, libs=_TEXTS),
    exclude=str,
    include=str,
)
_PLUGIN_PARAMETER = Struct(
    name=Field(str, keeps_empty=True, always_written=True),
    string=pointer(str),
    map=pointer(_TEXT_MAP),
    array=pointer(_TEXTS),
)
_TOOLS = {
    "helm": pointer(_HELM),
    "kustomize": pointer(_KUSTOMIZE),
    "directory": pointer(_DIRECTORY),
    "plugin": pointer(Struct(name=str, env=ListOf(_PAIR), parameters=ListOf(_PLUGIN_PARAMETER))),
}
_SOURCE = Struct(
    repoURL=required(str), path=str, targetRevision=str, **_TOOLS, chart=str, ref=str, name=str
)
_BACKOFF = Struct(duration=str, factor=pointer(int), maxDuration=str)
_SYNC_POLICY = Struct(
    automated=pointer(
        Struct(**dict.fromkeys(["prune", "selfHeal", "allowEmpty", "enabled"], pointer(bool)))
    ),
    syncOptions=_TEXTS,
    retry=pointer(Struct(limit=int, backoff=pointer(_BACKOFF), refresh=bool)),
    managedNamespaceMetadata=pointer(Struct(labels=_TEXT_MAP, annotations=_TEXT_MAP)),
)
_IGNORED_DIFFERENCE = Struct(
    group=str,
    kind=required(str),
    name=str,
    namespace=str,
    jsonPointers=_TEXTS,
    jqPathExpressions=_TEXTS,
    managedFieldsManagers=_TEXTS,
)
_HYDRATOR = Struct(
    drySource=required(
        Struct(repoURL=required(str), targetRevision=required(str), path=required(str), **_TOOLS)
    ),
    syncSource=required(Struct(targetBranch=required(str), path=required(str))),
    hydrateTo=pointer(Struct(targetBranch=required(str))),
)
_SPEC = Struct(
    source=pointer(_SOURCE),
    destination=required(Struct(server=str, namespace=str, name=str)),
    project=required(str),
    syncPolicy=pointer(_SYNC_POLICY),
    ignoreDifferences=ListOf(_IGNORED_DIFFERENCE),
    info=ListOf(_PAIR),
    revisionHistoryLimit=pointer(int),
    sources=ListOf(_SOURCE),
    sourceHydrator=pointer(_HYDRATOR),
)
_METADATA = Struct(
    name=str, namespace=str, labels=_TEXT_MAP, annotations=_TEXT_MAP, finalizers=_TEXTS
)
# A template, and all that the controller takes from an Application that it has rendered.
APPLICATION = Struct(metadata=required(_METADATA), spec=required(_SPEC))
# What else a templatePatch may hold. It is thrown away, but only once its types are checked.
DISCARDED = Struct(
    apiVersion=str,
    kind=str,
    metadata=Struct(generateName=str, ownerReferences=ListOf(JSON_MAP)),
    status=JSON_MAP,
    operation=JSON_MAP,
)

_SELECTOR = Struct(
    matchLabels=pointer(_TEXT_MAP),
    matchExpressions=pointer(
        ListOf(Struct(key=required(str), operator=required(str), values=_TEXTS))
    ),
)
_PATHS = ListOf(Struct(path=required(str), exclude=bool))
_SHARED = {"template": pointer(APPLICATION), "values": _TEXT_MAP}
_TERMINALS: dict[str, Any] = {
    "list": Struct(elements=ListOf(ANY_JSON), template=pointer(APPLICATION), elementsYaml=str),
    "clusters": Struct(selector=_SELECTOR, flatList=bool, **_SHARED),
    "git": Struct(
        repoURL=required(str),
        directories=_PATHS,
        files=_PATHS,
        revision=required(str),
        requeueAfterSeconds=pointer(int),
        pathParamPrefix=str,
        **_SHARED,
    ),
    "clusterDecisionResource": Struct(
        configMapRef=required(str),
        name=str,
        requeueAfterSeconds=pointer(int),
        labelSelector=_SELECTOR,
        **_SHARED,
    ),
    "scmProvider": JSON_MAP,
    "pullRequest": JSON_MAP,
    "plugin": JSON_MAP,
}


def _generator(**combining: Any) -> Struct:
    kinds = {**_TERMINALS, **combining, "selector": _SELECTOR}
    return Struct(**{kind: pointer(shape) for kind, shape in kinds.items()})


def _combining(child: Struct, **more: Any) -> dict[str, Struct]:
    children = required(ListOf(child))
    return {
        "matrix": Struct(generators=children, **more),
        "merge": Struct(generators=children, mergeKeys=required(_TEXTS), **more),
    }


# The API server does not look inside a child's matrix or merge. The controller reads it later.
_UNREAD_CHILD = _generator(matrix=ANY_JSON, merge=ANY_JSON)
NESTED = _combining(_generator())
CHILD = _generator(**NESTED)

SET_SPEC = Struct(
    goTemplate=bool,
    generators=required(ListOf(_generator(**_combining(_UNREAD_CHILD, template=APPLICATION)))),
    template=required(APPLICATION),
    syncPolicy=Struct(preserveResourcesOnDeletion=bool, applicationsSync=str),
    strategy=JSON_MAP,
    preservedFields=Struct(annotations=_TEXTS, labels=_TEXTS),
    goTemplateOptions=_TEXTS,
    applyNestedSelectors=bool,
    ignoreApplicationDifferences=ListOf(JSON_MAP),
    templatePatch=pointer(str),
)
