"""Terraform state in, Argo CD cluster Secrets and ApplicationSets out."""

TYPE_CHECKING = False  # the command imports this module, and must not pay for typing or Pulumi
if TYPE_CHECKING:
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
]
__version__ = "0.1.0"

_MODULES = {"SensitiveValues": "sensitive_values", "TerraformState": "terraform_state"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(
            import_module(f"{__name__}._pulumi.components.{_MODULES.get(name, 'hub')}"), name
        )

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
