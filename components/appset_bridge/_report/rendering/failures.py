"""The two ways in which a source gives no objects."""


class NotRendered(Exception):
    """It cannot be rendered here, though Argo CD may manage to. The text is for a person."""


class WillNotSync(NotRendered):
    """Argo CD is certain to fail in the same way."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.fix = fix
