"""The dynamic provider, under the module path that Pulumi's state holds."""

from appset_bridge._pulumi.provider.dynamic import Provider

__all__ = ["Provider"]
