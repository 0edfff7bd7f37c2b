"""The list of modules that may see sensitive content in clear, checked against the source.

`Value` is `Any`, so mypy cannot tell where a mark comes off. Before you add a call here, see if
`same`, `has_type` or `as_unknown` will do, and then `measured` or `transformed`.
"""

import ast

import pytest

from support.paths import ROOT

PACKAGE = ROOT / "components/appset_bridge"
MARKS = "_core/marks.py"

# For each module, how many calls of `revealed` it has, and why.
EXITS = {
    # The content leaves the program.
    "_deploy/repair.py": (1, "writes an object to the hub"),
    "_deploy/endpoints.py": (1, "calls Prometheus or a webhook"),
    "_deploy/verify/commands.py": (1, "gives a check's command its arguments"),
    "_deploy/verify/prometheus.py": (1, "sends a check's query"),
    "_deploy/logins.py": (2, "signs in to a cluster"),
    "_deploy/secret_writes.py": (1, "writes a Secret to its cluster"),
    "_ledger/entries.py": (1, "stores entries in one of the ledger's Secrets"),
    "_project/repository_logins.py": (1, "signs in to a chart repository"),
    "_project/stack_config.py": (4, "reads the hub's login, and marks vars and secrets anew"),
    "_pulumi/runtime/outputs.py": (2, "hands a value to Pulumi as a secret"),
    "_scaffold/importing/draft.py": (1, "moves a credential to the stack's secrets"),
    "_sources/states.py": (3, "signs in to a backend, and decrypts a state"),
    # The user asks for the content, or for something that follows from it.
    "_appsets/info_sources.py": (1, "a clusterInfo generator names a Secret as its source"),
    "_expr/filters.py": (1, "the nonsensitive filter"),
    "_fleet/addons/secrets.py": (1, "restartOnRotation shows a keyed digest"),
    "_guard/checks/rules.py": (1, "shows whether one of the fleet's rules holds"),
    "_terraform/rules.py": (1, "a source's nonsensitive list"),
    # The marks go back on, in other places.
    "_expr/runtime.py": (1, "an operation's result gets the marks of its inputs"),
    "_fleet/clusters/kubeconfig.py": (1, "the login is marked again, and the address is not"),
    "_fleet/entries/addon_set.py": (2, "parses a stored set, and marks the values that it lists"),
    "_fleet/spec/fields.py": (1, "moves a collection's mark to its items, to validate them"),
    "_plan/prediction.py": (2, "runs Argo CD's generators, whose Applications are marked again"),
    "_pulumi/runtime/stacks.py": (1, "reads a stack's objects in the form that the hub gives"),
    "_terraform/masks.py": (1, "moves a collection's mark to its leaves"),
    # A search for copies of the content, so that those are hidden too.
    "_core/redaction.py": (1, "masks the copies in another program's messages"),
    "_scaffold/importing/entries.py": (1, "keeps copies of a credential out of imported files"),
    "_core/secret_texts.py": (1, "gives the texts whose copies are marked, masked or refused"),
    "_terraform/lost_marks.py": (1, "gives those of outputs that are sensitive as a whole"),
    # A digest, which is stored only in a Secret or as a Pulumi secret.
    "_ledger/fields.py": (1, "recognises a value that has failed or was undone"),
    "_plan/schedule/secret_steps.py": (2, "tells whether a Secret has changed"),
    "_pulumi/deploy/consent.py": (1, "ties a saved plan to the work"),
    # A comparison or a check, whose report leaves the content out.
    "_fleet/clusters/logins.py": (1, "finds logins that Argo CD cannot use"),
    "_guard/checks/repositories.py": (1, "matches a repository's URL to a source's"),
    "_guard/terraform/mentions.py": (1, "finds the values that name what Terraform destroys"),
    "_applications/spec_match.py": (1, "names the fields in which a live Application differs"),
    "_report/diff.py": (4, "finds the changed leaves, and hides sensitive ones and their copies"),
    "_scaffold/importing/fidelity.py": (3, "names what an import would change on the hub"),
    "_scaffold/importing/references.py": (1, "finds the output that a live value came from"),
}

# `measured` and `transformed` return no content in clear, but the function that they call sees it.
CALLBACKS = {
    "_expr/merge.py": (1, "merges maps that are sensitive as a whole"),
    "_fleet/addons/secrets.py": (2, "encodes and measures a Secret's data"),
    "_fleet/entries/splitting.py": (1, "finds binary data"),
    "_fleet/entries/pieces.py": (3, "writes a leaf as JSON, escapes it and measures it"),
    "_fleet/filled.py": (1, "decodes a Secret's data, to see if it is empty"),
    "_core/emptiness.py": (2, "tells whether a value, or a part of it, is empty"),
    "_fleet/known_secrets.py": (1, "decodes a Secret's data, to look for its copies"),
    "_fleet/objects/manifests.py": (1, "takes oci:// off a repository's URL"),
    "_fleet/objects/secret_data.py": (1, "normalizes a cluster's settings to compare them"),
    "_core/object_size.py": (1, "measures an object"),
    "_fleet/spec/cluster.py": (1, "encodes a certificate"),
    "_fleet/rollouts/promql.py": (1, "escapes a value for a query"),
    "_fleet/spec/endpoints.py": (2, "validates a field"),
    "_fleet/spec/fields.py": (2, "validates a field"),
    "_fleet/spec/source.py": (2, "validates a field, and looks for a * in an address"),
    "_pulumi/deploy/hub_provider.py": (1, "encodes a Secret's data"),
    "_render/stand_ins.py": (1, "tells whether a value changes"),
    "_sources/stacks.py": (1, "converts another stack's secret output"),
    "_sources/states.py": (1, "tells whether a message would quote a backend's setting"),
}

LISTS = [({"revealed"}, EXITS), ({"measured", "transformed"}, CALLBACKS)]
GUARDED = {name for functions, _ in LISTS for name in functions}
PRIVATE = {"_content", "_content_of"}
# In marks.py itself, these are the definitions that may touch the content.
READERS = {
    "Sensitive",
    "_content_of",
    "_same_across_types",
    "as_unknown",
    "content_type",
    "first_unknown",
    "same",
    *GUARDED,
}


def name_of(node):
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", None)


def ways_around(tree):
    """Each use that counting calls by their name would miss."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if name in PRIVATE:
                yield node.lineno, f"reads {name}"
            case ast.MatchClass(kwd_attrs=names) if PRIVATE.intersection(names):
                yield node.lineno, "reads _content"
            case ast.alias(name="*" | "_content_of"):
                yield node.lineno, f"imports {node.name}"
            case ast.alias(name=name, asname=str()) | ast.Constant(value=str(name)) if (
                name in GUARDED
            ):
                yield node.lineno, f"makes an alias of {name}"
            case ast.Name() | ast.Attribute() if name_of(node) in GUARDED and node not in called:
                yield node.lineno, f"makes an alias of {name_of(node)}"


def faults(trees):
    others = {module: tree for module, tree in trees.items() if module != MARKS}
    for module, tree in others.items():
        yield from (f"{module}:{line} {fault}" for line, fault in ways_around(tree))
    calls = {
        module: [name_of(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)]
        for module, tree in others.items()
    }
    for functions, listed in LISTS:
        for module in sorted(calls.keys() | listed.keys()):
            found = sum(name in functions for name in calls.get(module, ()))
            allowed, _ = listed.get(module, (0, ""))
            if found != allowed:
                names = " or ".join(sorted(functions))
                yield f"{module} has {found} calls of {names}, and the list says {allowed}"
    readers = {
        getattr(statement, "name", f"line {statement.lineno}")
        for statement in trees[MARKS].body
        if any(name_of(node) in PRIVATE | GUARDED for node in ast.walk(statement))
    }
    for name in sorted(readers ^ READERS):
        yield f"{MARKS} and the list of its readers disagree on {name}"


@pytest.fixture(scope="module")
def trees():
    return {
        path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes())
        for path in PACKAGE.rglob("*.py")
    }


@pytest.fixture(scope="module")
def listed_trees(trees):
    return {module: trees[module] for module in {MARKS, *EXITS, *CALLBACKS}}


def test_only_the_listed_modules_see_sensitive_content(trees):
    assert list(faults(trees)) == []


@pytest.mark.parametrize(
    ("module", "added", "fault"),
    [
        ("new.py", "print(revealed(token))", "has 1 calls of revealed, and the list says 0"),
        ("new.py", "marks.revealed(token)", "has 1 calls of revealed, and the list says 0"),
        ("new.py", "transformed(token, print)", "has 1 calls of measured or transformed"),
        ("_deploy/repair.py", "revealed(token)", "has 2 calls of revealed, and the list says 1"),
        ("new.py", "from marks import revealed as plain", "makes an alias of revealed"),
        ("new.py", "from marks import *", "imports *"),
        ("new.py", "from marks import _content_of", "imports _content_of"),
        ("new.py", "getattr(marks, 'revealed')", "makes an alias of revealed"),
        ("new.py", "map(marks.revealed, tokens)", "makes an alias of revealed"),
        ("_deploy/repair.py", "plain = revealed", "makes an alias of revealed"),
        ("new.py", "token._content", "reads _content"),
        ("new.py", "getattr(token, '_content')", "reads _content"),
        ("new.py", "match token:\n case Sensitive(_content=text): pass", "reads _content"),
        (MARKS, "def plain(token): return token._content", "disagree on plain"),
        (MARKS, "plain = revealed", "disagree on line 1"),
    ],
)
def test_a_new_way_to_the_content_is_found(listed_trees, module, added, fault):
    tree = ast.parse(added)
    tree.body += listed_trees[module].body if module in listed_trees else []
    [found] = faults(listed_trees | {module: tree})
    assert found.startswith(module)
    assert fault in found


def test_a_stale_entry_is_found(listed_trees):
    stale = ["_deploy/repair.py has 0 calls of revealed, and the list says 1"]
    assert list(faults(listed_trees | {"_deploy/repair.py": ast.parse("")})) == stale
    assert (
        list(faults({m: t for m, t in listed_trees.items() if m != "_deploy/repair.py"})) == stale
    )
