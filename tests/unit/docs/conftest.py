from support.plans import workspace

__all__ = ["workspace"]
