"""Terraform state in, Argo CD cluster Secrets and ApplicationSets out."""

TYPE_CHECKING = False  # the command imports this module, and must not pay for typing or Pulumi
if TYPE_CHECKING:
    from appset_bridge._project.predicted import predict_applications
    from appset_bridge._pulumi.components.hub import ApplicationSet, Cluster, ClusterLabels, Fleet
    from appset_bridge._pulumi.components.sensitive_values import SensitiveValues
    from appset_bridge._pulumi.components.terraform_state import TerraformState

__all__ = [
    "ApplicationSet",
    "Cluster",
    "ClusterLabels",
    "Fleet",
    "SensitiveValues",
    "TerraformState",
    "predict_applications",
]
__version__ = "0.3.0"

_MODULES = {
    "SensitiveValues": "_pulumi.components.sensitive_values",
    "TerraformState": "_pulumi.components.terraform_state",
    "predict_applications": "_project.predicted",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        module = _MODULES.get(name, "_pulumi.components.hub")
        return getattr(import_module(f"{__name__}.{module}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
