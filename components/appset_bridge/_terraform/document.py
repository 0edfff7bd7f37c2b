"""Decode a state's bytes into JSON. They may be gzipped, and in any Unicode encoding."""

import gzip
import io
import json
import math
import re
import zlib
from typing import Any

from appset_bridge._core.problems import BadInput
from appset_bridge._core.text import decode
from appset_bridge._terraform import faults
from appset_bridge._terraform.ci_lines import without_ci_lines
from appset_bridge._terraform.faults import Unreadable, damaged

_PIECE = 1 << 20
_WRITE_IT = "use a state, or what `terraform output -json` or `terraform show -json` prints"
# What a cut leaves of the last token: nothing, or the start of a word, number or escape.
_CUT_TOKEN = re.compile(r'[\w.+\\"-]{0,12}\s*')


def read_document(content: bytes) -> Any:
    if len(content) > faults.MAX_BYTES:
        raise faults.too_large()
    if content.startswith(b"\x1f\x8b"):
        content = _unzipped(content)
    if content.startswith(b"PK\x03\x04"):
        fix = "convert it: terraform show -json PLAN > plan.json"
        raise Unreadable("binary-plan", "is a binary plan or another zip file", fix)
    try:
        return _parse(content)
    except (json.JSONDecodeError, UnicodeDecodeError):
        return _parse_untidy(content)


def _unzipped(content: bytes) -> bytes:
    pieces: list[bytes] = []
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
            while piece := stream.read(_PIECE):
                pieces.append(piece)
                if stream.tell() > faults.MAX_BYTES:
                    raise faults.too_large()
    except EOFError:
        raise _truncated() from None
    except (OSError, zlib.error):
        raise damaged("it starts as gzip, but does not unpack") from None
    return b"".join(pieces)


def _parse(content: bytes | str) -> Any:
    try:
        return json.loads(content, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise faults.too_deep() from None
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise
    except ValueError:
        raise damaged("a number in it is out of range") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


def _parse_untidy(content: bytes) -> Any:
    try:
        text = without_ci_lines(decode(content, "")).rstrip()
    except BadInput:
        fix = f"{_WRITE_IT}, whole and saved as UTF-8"
        raise Unreadable("encoding", "is not UTF-8 or UTF-16 text", fix) from None
    if not text:
        fix = "`state pull` prints nothing where nothing was applied: check the directory and apply"
        raise Unreadable("state-empty", "is empty", fix)
    try:
        return _parse(text)
    except json.JSONDecodeError as error:
        raise _syntax_fault(text, error) from None


def _syntax_fault(text: str, error: json.JSONDecodeError) -> Unreadable:
    start = text[:200].lstrip()
    if start.startswith("version https://git-lfs"):
        return Unreadable("not-state", "is a Git LFS pointer", "fetch the file: git lfs pull")
    if start.startswith("<"):
        fix = "check the address; a login page means that the credentials were not accepted"
        return Unreadable("not-state", "is HTML or XML, not JSON", fix)
    if not start.startswith("{"):
        fix = f"{_WRITE_IT}; under hashicorp/setup-terraform, set terraform_wrapper: false"
        return Unreadable("not-state", "is not JSON", fix)
    if error.msg == "Extra data":
        fix = "write one state to each file; `terragrunt run --all` prints several in a row"
        return Unreadable("not-state", f"goes on after its JSON ends, on line {error.lineno}", fix)
    if error.msg.startswith("Unterminated") or _CUT_TOKEN.fullmatch(text, error.pos):
        return _truncated()
    return damaged(f"its JSON breaks on line {error.lineno}, column {error.colno}")


def _truncated() -> Unreadable:
    fix = "copy or export it again, and let the command that writes it finish"
    return Unreadable("state-truncated", "is cut off before its end", fix)
