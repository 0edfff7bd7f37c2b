"""Why an expression fails, and the limits on what it may build."""

from __future__ import annotations

from appset_bridge._core.problems import Location, Problem

MAX_TEXT = 4 * 1024 * 1024
MAX_ITEMS = 100_000
MAX_BITS = 1024
MAX_DEPTH = 100


class Failure(Exception):
    """Why an expression has no value.

    If the cause quotes data, ``quiet`` must give a wording that does not, for sensitive inputs.
    """

    def __init__(self, code: str, cause: str, fix: str, quiet: str | None = None) -> None:
        super().__init__(code)
        self.code, self.cause, self.fix, self.quiet = code, cause, fix, quiet
        self.line: int | None = None

    def hushed(self, origin: str) -> Failure:
        """The same failure, reworded so that it quotes no data."""
        if self.quiet is not None:
            self.cause, self.quiet = self.quiet, None
            self.fix = f"check the expression against {origin}, which is sensitive and so not shown"
        return self

    def problem(self, at: Location) -> Problem:
        return Problem(self.code, at, self.cause, self.fix)


def over_limit(what: str, limit: str) -> Failure:
    cause = f"{what} is over the limit of {limit}"
    return Failure("expression-limit", cause, "compute less here, or compute it in Terraform")


def too_deep() -> Failure:
    return over_limit("the nesting", f"{MAX_DEPTH} levels")


def wrong_type(cause: str, fix: str) -> Failure:
    return Failure("expression-type", cause, fix)


def check_text(length: int) -> None:
    if length > MAX_TEXT:
        raise over_limit("the text", f"{MAX_TEXT >> 20} MiB")


def check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise over_limit("the list", f"{MAX_ITEMS:,} items")


def check_bits(bits: int) -> None:
    if bits > MAX_BITS:
        raise over_limit("the number", f"{MAX_BITS:,} bits")
