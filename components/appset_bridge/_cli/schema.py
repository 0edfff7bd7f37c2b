"""``appset-bridge schema``: the JSON Schema of a fleet file."""

import argparse
import json
import sys

from appset_bridge._scaffold.schema import schema_text


def run(args: argparse.Namespace) -> int:
    if args.stack is None:
        sys.stdout.write(schema_text())
        return 0
    from appset_bridge._cli.common import built, open_project
    from appset_bridge._scaffold.stack_schema import stack_schema

    print(json.dumps(stack_schema(built(open_project(args))), indent=1))
    return 0
