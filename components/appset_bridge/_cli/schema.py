"""``appset-bridge schema``: the JSON Schema of a fleet file."""

import argparse
import sys

from appset_bridge._scaffold.schema import schema_text


def run(args: argparse.Namespace) -> int:
    sys.stdout.write(schema_text())
    return 0
