"""Until every module takes this from `names`."""

from appset_bridge._core.names import ARGO_API_VERSION as API_VERSION

__all__ = ["API_VERSION"]
