"""Give boto3 several shared configuration or credentials files, where it takes only one."""

import configparser
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from appset_bridge._sources.place import bad_settings


@contextmanager
def as_one_file(paths: Sequence[str]) -> Iterator[str | None]:
    """The name of a file with all their profiles. As in Terraform, a later file's keys win."""
    if len(paths) < 2:
        yield next(iter(paths), None)
        return
    profiles = configparser.RawConfigParser(strict=False)
    try:
        expanded = map(os.path.expanduser, map(os.path.expandvars, paths))
        profiles.read(expanded, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        cause = "has a shared configuration or credentials file that cannot be parsed"
        raise bad_settings(
            cause, "write it as [PROFILE] lines, each with KEY = VALUE lines below"
        ) from None
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:  # only its owner can read it
        profiles.write(file)
        file.flush()
        yield file.name
