"""Why a state cannot be used."""

from appset_bridge._core.problems import Location, Problem

MAX_BYTES = 512 * 1024 * 1024
MAX_DEPTH = 100

EXPORT_OUTPUTS = "export only its outputs, with `terraform output -json`, and read that file"


class Unreadable(Exception):
    """A state cannot be used. ``cause`` continues a sentence that starts with its address.

    Neither the cause nor the fix quotes the state, a credential or another library's message.
    """

    def __init__(self, code: str, cause: str, fix: str) -> None:
        super().__init__(code, cause, fix)
        self.code, self.cause, self.fix = code, cause, fix

    def problem(self, subject: str, at: Location) -> Problem:
        return Problem(self.code, at, f"{subject} {self.cause}", self.fix)


def too_large() -> Unreadable:
    return Unreadable("too-large", f"is over the limit of {MAX_BYTES >> 20} MiB", EXPORT_OUTPUTS)


def too_deep() -> Unreadable:
    cause = f"is nested deeper than the limit of {MAX_DEPTH} levels"
    return Unreadable("too-deep", cause, "flatten the value in Terraform")


def damaged(what: str) -> Unreadable:
    fix = "fetch it again with `terraform state pull`, or restore an earlier version"
    return Unreadable("state-damaged", f"is damaged: {what}", fix)
