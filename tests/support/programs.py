"""What the tests of Pulumi programs share."""

import json
from collections import defaultdict

# A resource whose outputs are really unknown in a preview, whenever its values have changed.
LATE = '''
import json, pathlib, pulumi
from pulumi import dynamic

class Provider(dynamic.ResourceProvider):
    def create(self, props):
        return dynamic.CreateResult("late", props | {"out": json.loads(props["given"])})
    def diff(self, _, old, new):
        return dynamic.DiffResult(old["given"] != new["given"])
    def update(self, _, old, new):
        return dynamic.UpdateResult(new | {"out": json.loads(new["given"])})

class Late(dynamic.Resource):
    def __init__(self, name, value, secret=False):
        given = json.dumps(value)
        props = {"given": pulumi.Output.secret(given) if secret else given, "out": None}
        opts = pulumi.ResourceOptions(additional_secret_outputs=["out"] if secret else [])
        super().__init__(Provider(), name, props, opts)

def late(name, secret=False):
    """The value of that name in late.json, as an Output."""
    return Late(name, json.loads(pathlib.Path("late.json").read_text())[name], secret).out
'''


class Preview:
    """`pulumi preview --json`: the names of the custom resources by operation, and the messages."""

    def __init__(self, stack, *flags):
        run = stack.pulumi("preview", "--json", "--show-sames", *flags, check=False)
        self.output = run.output
        digest = json.loads(run.stdout)
        self.messages = "\n".join(each["message"] for each in digest.get("diagnostics", ()))
        assert run.code == 0, self.messages
        self.operations = defaultdict(set)
        self.inputs = {}
        for step in digest["steps"]:
            state = step.get("newState") or step["oldState"]
            if state.get("custom") and not state["type"].endswith("dynamic:Resource"):
                name = step["urn"].rpartition("::")[2]
                if not name.startswith("default"):
                    self.operations[step["op"]].add(name)
                    self.inputs[name] = state.get("inputs")

    @property
    def destructive(self):
        harmless = ("same", "create", "update")
        return {op: names for op, names in self.operations.items() if op not in harmless}
