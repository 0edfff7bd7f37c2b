"""Find an Application that comes to render nothing, which Argo CD reports as Healthy."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._guard.objects.model import Contents, Finding


def empty_rendering(before: Contents | None, after: Contents) -> Iterator[Finding]:
    if after.is_rendered and not after.objects and (before is None or before.objects):
        fix = "check the source's path, its directory.recurse, and any value that switches it off"
        yield Finding("renders-nothing", "would render no object", fix, "warning")
