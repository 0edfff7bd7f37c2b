"""The command line. A command's module is imported only when it runs, so that --help is quick."""

from __future__ import annotations

import argparse
import errno
import os
import sys
from importlib import import_module

TYPE_CHECKING = False  # importing typing would take as long as the rest of --help
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn, TextIO

BAD_INPUT = 1
CHANGES = 2
GUARD_STOPS = 3
NOT_READY = 4
_INTERRUPTED = 130
_BROKEN_PIPE = 141
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)
_READ_A_FLEET = (
    *("apps", "clusters", "convert", "outdated", "outputs", "plan", "render", "status", "values"),
    *("diff", "explain", "import", "schema", "uses"),
)


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse's own exit code is 2, which a pipeline would take for "there are changes".
        self.exit(BAD_INPUT, f"{self.format_usage()}{self.prog}: error: {message}\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from appset_bridge import __version__

        print(f"appset-bridge {__version__}")
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="appset-bridge",
        description="Terraform state in, Argo CD Applications out. Run it in a project.",
        epilog="Exit codes: 0 done, 1 bad input, 2 changes (with --detailed-exitcode), "
        "3 the guard would stop, 4 not ready.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="module", metavar="COMMAND", required=True)

    def command(
        name: str, summary: str, *formats: str, stack: bool = True
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if stack:
            sub.add_argument("-s", "--stack", help="the Pulumi stack")
        if name in _READ_A_FLEET:
            text = "get the fleet from a preview of the Pulumi program"
            sub.add_argument("--program", action="store_true", help=text)
            text = "with --program, one of its components, by resource name"
            sub.add_argument("--fleet", metavar="NAME", help=text)
        if formats:
            sub.add_argument(
                "-o", "--output", choices=formats, default=formats[0], help="the format"
            )
        return sub

    def checkouts(sub: argparse.ArgumentParser) -> None:
        text = "a local checkout for a Git generator's repository"
        sub.add_argument("--repo", action="append", default=[], metavar="URL=DIR", help=text)

    def strictness(sub: argparse.ArgumentParser) -> None:
        text = "exit with 1 for any warning, and for anything that is not predicted"
        sub.add_argument("--strict", action="store_true", help=text)

    sub = command("render", "print the manifests, with sensitive values masked", "yaml", "json")
    text = "render with Helm and Kustomize, and write each cluster's objects here"
    sub.add_argument("--manifests", metavar="DIR", help=text)
    checkouts(sub)
    strictness(sub)

    for name, what in (("apps", "Applications"), ("clusters", "clusters")):
        sub = command(name, f"list the predicted {what}, or the hub's", "text", "json", "yaml")
        sub.add_argument("-l", "--selector", help="only those whose labels match")
        sub.add_argument("--live", action="store_true", help="ask the hub")
        if name == "apps":
            text = "with --live, also those that this stack does not own"
            sub.add_argument("--all", action="store_true", help=text)
            checkouts(sub)
            strictness(sub)

    summary = "show which version runs where, and what is broken"
    sub = command("status", summary, "text", "markdown", "json")
    sub.set_defaults(live=True)
    sub.add_argument("-l", "--selector", help="only those whose labels, or whose cluster's, match")
    sub.add_argument("--wait", action="store_true", help="wait until each is ready or has failed")
    sub.add_argument("--timeout", metavar="TIME", help="the longest wait; by default, 10m")
    checkouts(sub)

    def on_the_hub(name: str, summary: str, *formats: str) -> argparse.ArgumentParser:
        sub = command(name, summary, *formats)
        sub.add_argument("--fleet", metavar="NAME", help="one of the stack's several fleets")
        if name != "restore":
            sub.add_argument("--namespace", help="Argo CD's, if it cannot be found")
        return sub

    sub = on_the_hub("stop", "end a running rollout, and hold add-ons where they are")
    sub.add_argument("addons", nargs="*", metavar="ADDON", help="by default, all")
    sub.add_argument("--reason", default="", metavar="TEXT", help="shown with the hold")

    sub = on_the_hub("rollback", "put back an add-on's entries from before its last change")
    sub.add_argument("addon", metavar="ADDON")
    sub.add_argument("--to", metavar="RUN", help="undo every change after this run of `history`")
    sub.add_argument("-l", "--selector", help="only on the clusters whose labels match")
    sub.add_argument("--reason", default="", metavar="TEXT", help="shown with the hold")
    sub.add_argument("--include-frozen", action="store_true", help="also on frozen clusters")

    sub = on_the_hub("resume", "lift the holds of stop and rollback, and deploy nothing")
    sub.add_argument("addons", nargs="*", metavar="ADDON", help="by default, all")

    sub = on_the_hub("history", "list which run changed which add-on where", "text", "json")
    sub.add_argument("addon", nargs="?", metavar="ADDON", help="by default, all")
    sub.add_argument("-l", "--selector", help="only the clusters whose labels match")

    text = "encrypted with APPSET_BRIDGE_BACKUP_PASSPHRASE"
    sub = on_the_hub("backup", "save the ledger, the add-ons' sets and the rotation key")
    sub.add_argument("file", metavar="FILE", help=text)
    sub = on_the_hub("restore", "put a backup on a hub that has lost them")
    sub.add_argument("file", metavar="FILE", help=text)

    sub = command("outdated", "list each chart's versions beside the newest", "text", "json")
    sub.add_argument("--detailed-exitcode", action="store_true", help="exit with 2 for a newer one")
    checkouts(sub)

    sub = command("values", "print an add-on's final Helm values on one cluster", "yaml", "json")
    sub.add_argument("addon", metavar="ADDON")
    sub.add_argument("cluster", metavar="CLUSTER")
    sub.add_argument("--explain", action="store_true", help="show where each value came from")
    sub.add_argument("--instance", metavar="KEY", help="the instance, for an add-on with forEach")
    sub.add_argument("--manifests", action="store_true", help="print its manifests instead")

    sub = command("explain", "show which add-ons a cluster gets, and why", "text", "json")
    sub.add_argument("cluster", metavar="CLUSTER")

    sub = command("uses", "list what reads an output or a var", "text", "json", stack=False)
    sub.add_argument("path", metavar="PATH", help="such as sources.eks.outputs.vpc_id or vars.env")
    where = sub.add_mutually_exclusive_group()
    where.add_argument("-s", "--stack", help="the Pulumi stack")
    where.add_argument("--all-stacks", action="store_true", help="every stack that has a file")

    sub = command("diff", "show how two stacks differ, and why", "text", "json", stack=False)
    sub.add_argument("stacks", nargs=2, metavar="STACK")
    sub.add_argument("addons", nargs="*", default=[], metavar="ADDON", help="by default, all")

    sub = command("outputs", "print a source's outputs and types, masked", "text", "json")
    sub.add_argument("source", metavar="SOURCE", help="a source's name, or a state's path or URL")

    sub = command("plan", "show which Applications change, and why", "text", "markdown", "json")
    sub.add_argument("--base", metavar="REF", help="compare with a Git revision")
    sub.add_argument("--live", action="store_true", help="compare with the hub")
    sub.add_argument("--by", metavar="LABEL", help="a column for each value; by default, of env")
    text = "take a source from the JSON of a Terraform plan"
    sub.add_argument("--tf-plan", action="append", default=[], metavar="SOURCE=FILE", help=text)
    text = "render with Helm and Kustomize, and diff the objects"
    sub.add_argument("--manifests", action="store_true", help=text)
    text = "have each affected cluster try the objects; implies --live --manifests"
    sub.add_argument("--dry-run", action="store_true", help=text)
    sub.add_argument("--full", action="store_true", help="list every field of a large change")
    sub.add_argument("--detailed-exitcode", action="store_true", help="exit with 2 for changes")
    text = "rehearse an upgrade of Kubernetes to this version; it implies --manifests"
    sub.add_argument("--kube-version", metavar="X", help=text)
    sub.add_argument("-l", "--selector", help="with --kube-version, only the clusters that match")
    strictness(sub)
    checkouts(sub)

    summary = "print the Applications that ApplicationSets and cluster Secrets in files yield"
    sub = command("generate", summary, "yaml", "json", "text", stack=False)
    sub.add_argument("files", nargs="+", metavar="FILE", help="a file, a directory, or - for stdin")
    sub.add_argument("--argocd-version", metavar="VERSION", help="such as 3.4.3, where it matters")
    strictness(sub)
    checkouts(sub)

    sub = command("init", "write a new repository, with a sample to start from", stack=False)
    sub.add_argument("directory", nargs="?", default=".", metavar="DIR", help="by default, here")
    sub.add_argument("--name", help="the Pulumi project's name; by default, the directory's")
    text = "the CI system to write workflows for"
    sub.add_argument("--ci", choices=("github", "gitlab"), default="github", help=text)
    text = "make the clusters in the Python program, in place of reading Terraform's state"
    sub.add_argument("--python", action="store_true", help=text)

    sub = command("import", "write a fleet that takes over a live hub, which is only read")
    sub.add_argument("directory", nargs="?", default=".", metavar="DIR", help="by default, here")
    sub.add_argument("--namespace", default="argocd", help="Argo CD's namespace")
    sub.add_argument("--context", help="the hub's kubeconfig context, which the stack keeps")
    text = "a Terraform state, whose outputs replace equal values"
    sub.add_argument("--state", action="append", default=[], metavar="PATH_OR_URL", help=text)
    text = "in an imported project, only renew the copies of external ApplicationSets"
    sub.add_argument("--refresh", action="store_true", help=text)
    checkouts(sub)

    sub = command("convert", "print the add-ons that give the Applications of hand-written sets")
    text = "a set's name, a glob of names, a file or a directory"
    sub.add_argument("sets", nargs="+", metavar="SET", help=text)
    sub.add_argument("--live", action="store_true", help="take the sets and clusters from the hub")
    text = "write the add-ons to this new file, and copy their values files beside it"
    sub.add_argument("--write", metavar="FILE", help=text)
    text = "a checkout, whose values files become valuesFiles"
    sub.add_argument("--repo", action="append", default=[], metavar="URL=DIR", help=text)

    sub = command("chart", "write the chart that carries add-ons' manifests", stack=False)
    sub.add_argument("directory", metavar="DIR", help="a directory in a repository Argo CD reads")

    sub = command("schema", "print the JSON Schema of a fleet file", stack=False)
    sub.add_argument("-s", "--stack", help="add this stack's add-ons, clusters, labels and vars")

    sub = command("completion", "print a script that completes this command", stack=False)
    sub.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell")

    sub = command("sandbox", "run a local Argo CD on loopback", stack=False)
    sub.add_argument("--directory", metavar="DIR", help="keep the kubeconfig and the logs here")
    sub.add_argument("--sync", action="store_true", help="also sync charts, to a second cluster")
    sub.add_argument("--crds", metavar="DIR", help="use Argo CD's own CRDs from this directory")
    text = "run this with KUBECONFIG set, then stop"
    sub.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help=text)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if sys.stderr is None:  # it is closed, and print() would then send errors to stdout
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    if sys.stdout is None:
        return _cannot_write("it is closed")
    try:
        try:
            return _run(make_parser().parse_args(arguments))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard(sys.stdout)
        return _BROKEN_PIPE
    except OSError as error:
        if error.errno not in _WRITE_ERRORS or error.filename:
            raise
        _discard(sys.stdout)
        return _cannot_write(str(error.strerror))


def _run(args: argparse.Namespace) -> int:
    import atexit
    import gc
    import io
    import keyword

    from appset_bridge._core.problems import BadInput

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(5_000_000)  # a run builds large trees and few cycles
    atexit.register(gc.freeze)  # or Python would go through them all once more as it exits
    name = args.module + "_" * keyword.iskeyword(args.module)
    try:
        code: int = import_module(f"appset_bridge._cli.{name}").run(args)
    except BadInput as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    return code


def _cannot_write(reason: str) -> int:
    try:
        print(f"appset-bridge: cannot write to standard output: {reason}", file=sys.stderr)
    except OSError:
        _discard(sys.stderr)
    return BAD_INPUT


def _discard(stream: TextIO) -> None:
    """Drop what the stream still holds, or Python would fail again on it when it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
