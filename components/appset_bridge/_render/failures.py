"""The two errors for a source that cannot be rendered."""


class NotRendered(Exception):
    """A source cannot be rendered here, though Argo CD may succeed.

    The message is shown to users.
    """


class WillNotSync(NotRendered):
    """A source cannot be rendered, and Argo CD is certain to fail in the same way."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.fix = fix
