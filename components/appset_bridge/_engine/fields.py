"""Argo CD's types, in the form in which the engine reads them."""

# Generated from the models by `./dev generate`. Do not edit it.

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

TemplateMetadata = Struct(
    name=str, namespace=str, labels=MapOf(str), annotations=MapOf(str), finalizers=ListOf(str)
)
HelmParameter = Struct(name=str, value=str, forceString=bool)
HelmFileParameter = Struct(name=str, path=str)
Helm = Struct(
    valueFiles=ListOf(str),
    parameters=ListOf(HelmParameter),
    releaseName=str,
    values=str,
    fileParameters=ListOf(HelmFileParameter),
    version=str,
    passCredentials=bool,
    ignoreMissingValueFiles=bool,
    skipCrds=bool,
    valuesObject=pointer(JSON_MAP),
    namespace=str,
    kubeVersion=str,
    apiVersions=ListOf(str),
    skipTests=bool,
    skipSchemaValidation=bool,
)
KustomizeReplicas = Struct(name=required(str), count=required(INT_OR_TEXT))
KustomizeTarget = Struct(
    group=str,
    version=str,
    kind=str,
    name=str,
    namespace=str,
    annotationSelector=str,
    labelSelector=str,
)
KustomizePatch = Struct(path=str, patch=str, target=pointer(KustomizeTarget), options=MapOf(bool))
Kustomize = Struct(
    namePrefix=str,
    nameSuffix=str,
    images=ListOf(str),
    commonLabels=MapOf(str),
    version=str,
    commonAnnotations=MapOf(str),
    forceCommonLabels=bool,
    forceCommonAnnotations=bool,
    namespace=str,
    commonAnnotationsEnvsubst=bool,
    replicas=ListOf(KustomizeReplicas),
    patches=ListOf(KustomizePatch),
    components=ListOf(str),
    ignoreMissingComponents=bool,
    labelWithoutSelector=bool,
    kubeVersion=str,
    apiVersions=ListOf(str),
    labelIncludeTemplates=bool,
)
JsonnetVariable = Struct(name=required(str), value=required(str), code=bool)
Jsonnet = Struct(extVars=ListOf(JsonnetVariable), tlas=ListOf(JsonnetVariable), libs=ListOf(str))
Directory = Struct(recurse=bool, jsonnet=Jsonnet, exclude=str, include=str)
NamedValue = Struct(name=required(str), value=required(str))
ToolParameter = Struct(
    name=Field(str, keeps_empty=True, always_written=True),
    string=pointer(str),
    map=pointer(MapOf(str)),
    array=pointer(ListOf(str)),
)
ToolPlugin = Struct(name=str, env=ListOf(NamedValue), parameters=ListOf(ToolParameter))
Source = Struct(
    repoURL=required(str),
    path=str,
    targetRevision=str,
    helm=pointer(Helm),
    kustomize=pointer(Kustomize),
    directory=pointer(Directory),
    plugin=pointer(ToolPlugin),
    chart=str,
    ref=str,
    name=str,
    tagPrefix=str,
)
Destination = Struct(server=str, namespace=str, name=str)
Automated = Struct(
    prune=pointer(bool), selfHeal=pointer(bool), allowEmpty=pointer(bool), enabled=pointer(bool)
)
Backoff = Struct(duration=str, factor=pointer(int), maxDuration=str)
Retry = Struct(limit=int, backoff=pointer(Backoff), refresh=bool)
NamespaceMetadata = Struct(labels=MapOf(str), annotations=MapOf(str))
SyncPolicy = Struct(
    automated=pointer(Automated),
    syncOptions=ListOf(str),
    retry=pointer(Retry),
    managedNamespaceMetadata=pointer(NamespaceMetadata),
)
IgnoredDifference = Struct(
    name=str,
    jsonPointers=ListOf(str),
    jqPathExpressions=ListOf(str),
    group=str,
    kind=required(str),
    namespace=str,
    managedFieldsManagers=ListOf(str),
)
DrySource = Struct(
    repoURL=required(str),
    path=required(str),
    targetRevision=required(str),
    helm=pointer(Helm),
    kustomize=pointer(Kustomize),
    directory=pointer(Directory),
    plugin=pointer(ToolPlugin),
)
SyncSource = Struct(targetBranch=required(str), path=required(str), repoURL=str)
HydrationTarget = Struct(targetBranch=required(str))
SourceHydrator = Struct(
    drySource=required(DrySource),
    syncSource=required(SyncSource),
    hydrateTo=pointer(HydrationTarget),
)
ApplicationSpec = Struct(
    source=pointer(Source),
    destination=required(Destination),
    project=required(str),
    syncPolicy=pointer(SyncPolicy),
    ignoreDifferences=ListOf(IgnoredDifference),
    info=ListOf(NamedValue),
    revisionHistoryLimit=pointer(int),
    sources=ListOf(Source),
    sourceHydrator=pointer(SourceHydrator),
)
Template = Struct(metadata=required(TemplateMetadata), spec=required(ApplicationSpec))
SetSyncPolicy = Struct(preserveResourcesOnDeletion=bool, applicationsSync=str)
Expression = Struct(key=str, operator=str, values=ListOf(str))
RolloutStep = Struct(matchExpressions=ListOf(Expression), maxUpdate=pointer(INT_OR_TEXT))
RollingSync = Struct(steps=ListOf(RolloutStep))
Strategy = Struct(type=str, rollingSync=pointer(RollingSync), deletionOrder=str)
PreservedFields = Struct(labels=ListOf(str), annotations=ListOf(str))
IgnoredFields = Struct(name=str, jsonPointers=ListOf(str), jqPathExpressions=ListOf(str))
SetSpec = Struct(
    generators=required(ListOf(ANY_JSON)),
    template=required(Template),
    templatePatch=pointer(str),
    goTemplate=bool,
    goTemplateOptions=ListOf(str),
    syncPolicy=SetSyncPolicy,
    strategy=Strategy,
    preservedFields=PreservedFields,
    ignoreApplicationDifferences=ListOf(IgnoredFields),
    applyNestedSelectors=bool,
)
ListGenerator = Struct(template=pointer(Template), elements=ListOf(ANY_JSON), elementsYaml=str)
ClusterGenerator = Struct(
    template=pointer(Template), values=MapOf(str), selector=pointer(ANY_JSON), flatList=bool
)
GitPath = Struct(path=required(str), exclude=bool)
GitGenerator = Struct(
    template=pointer(Template),
    values=MapOf(str),
    requeueAfterSeconds=pointer(int),
    repoURL=required(str),
    revision=required(str),
    directories=ListOf(GitPath),
    files=ListOf(GitPath),
    pathParamPrefix=str,
)
ResourceSelector = Struct(matchLabels=MapOf(str), matchExpressions=ListOf(Expression))
DecisionGenerator = Struct(
    template=pointer(Template),
    values=MapOf(str),
    requeueAfterSeconds=pointer(int),
    configMapRef=required(str),
    name=str,
    labelSelector=pointer(ResourceSelector),
)
MergeGenerator = Struct(
    template=pointer(Template),
    generators=required(ListOf(ANY_JSON)),
    mergeKeys=required(ListOf(str)),
)
