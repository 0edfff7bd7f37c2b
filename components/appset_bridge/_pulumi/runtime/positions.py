"""Keep the lines of this package out of Pulumi's state."""

from collections.abc import Iterator
from contextlib import contextmanager

from pulumi.runtime import resource

# The SDK has no option for this. If it renames one of these, only time is lost.
_FINDERS = ("_get_stack_trace", "_get_source_position")


@contextmanager
def without_source_positions() -> Iterator[None]:
    """Resources that are declared inside do not record which line declared them.

    Some CLIs, such as 3.125, write the whole state again for each resource whose position has
    moved. Upgrading this package or moving its environment would move them all.
    """
    finders = {name: getattr(resource, name) for name in _FINDERS if hasattr(resource, name)}
    vars(resource).update(dict.fromkeys(finders, lambda *_: None))
    try:
        yield
    finally:
        vars(resource).update(finders)
