"""The ApplicationSet itself."""

from typing import Annotated, Literal

from appset_bridge._appsets.models.generators import Expression, Generator
from appset_bridge._argocd.application import IgnoredFields, Marks, NumberOrText, Template
from appset_bridge._core import names
from appset_bridge._core.open_model import Open
from appset_bridge._core.validation import named


class SetSyncPolicy(Open):
    preserve_resources_on_deletion: bool = False
    """Leave the workloads when an Application is deleted."""
    applications_sync: Literal["create-only", "create-update", "create-delete", "sync"] = "sync"
    """What the controller may do to Applications. It counts only with policy override on."""


class RolloutStep(Open):
    match_expressions: list[Expression] = []
    """The Applications of this step, by their labels."""
    max_update: NumberOrText = None
    """How many to sync at once, or a percentage."""


class RollingSync(Open):
    steps: list[RolloutStep] = []


class Strategy(Open):
    type: str = ""
    """AllAtOnce or RollingSync."""
    rolling_sync: RollingSync | None = None
    deletion_order: str = ""
    """AllAtOnce or Reverse."""


class PreservedFields(Open):
    labels: list[str] = []
    annotations: list[str] = []


class SetSpec(Open):
    generators: list[Generator]
    """Each yields rows of parameters, and each row yields an Application."""
    template: Template
    template_patch: str = ""
    """A template that yields YAML to merge into each Application."""
    go_template: bool = False
    """Go templates, instead of the legacy {{name}} tags."""
    go_template_options: list[str] = []
    """Such as missingkey=error."""
    sync_policy: SetSyncPolicy | None = None
    strategy: Strategy | None = None
    """The order in which the Applications are synced."""
    preserved_fields: PreservedFields | None = None
    """Keys that others set on an Application, and the controller keeps."""
    ignore_application_differences: list[IgnoredFields] = []
    """Fields of an Application that the controller does not put back."""
    apply_nested_selectors: bool = False
    """Ignored since Argo CD 3.0, where post-selectors apply at every depth."""


class SetMetadata(Marks):
    name: Annotated[str, named("name", names.object_name_fault)]
    namespace: Annotated[str, named("namespace", names.namespace_fault)] = "argocd"
    """The default is the fleet's namespace."""
    finalizers: list[str] = []


class ApplicationSet(Open):
    """Argo CD's own manifest, in which selectors may take our forms."""

    api_version: Literal["argoproj.io/v1alpha1"]
    kind: Literal["ApplicationSet"]
    metadata: SetMetadata
    spec: SetSpec
