"""The reference pages keep up with the product."""

import re

import pytest

from appset_bridge._cli.main import make_parser
from appset_bridge._fleet.spec.addon import AddonSpec, Override
from appset_bridge._fleet.spec.cluster import ClusterConfig, ClusterSpec, DiscoverSpec
from appset_bridge._fleet.spec.fleet import FleetSpec
from appset_bridge._project.project import Project
from support.pages import PAGES, blocks
from support.paths import ROOT
from support.project import write_files


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"\]\(\S+\)", "", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_excerpts(page):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    for source, excerpt in re.findall(r"<!-- from (\S+) -->\n```\w+\n(.*?)```", text, re.S):
        assert excerpt in (ROOT / source).read_text()


@pytest.mark.parametrize(
    "model", [FleetSpec, ClusterSpec, DiscoverSpec, ClusterConfig, AddonSpec, Override]
)
def test_every_key_is_described(model):
    text = "".join((ROOT / f"docs/reference/{n}.md").read_text() for n in ("fleet-file", "addons"))
    assert [
        info.alias for info in model.model_fields.values() if f"`{info.alias}`" not in text
    ] == []


def test_every_command_and_flag_is_described():
    words = set(re.findall(r"[\w-]+", (ROOT / "docs/reference/commands.md").read_text()))
    commands = make_parser()._subparsers._group_actions[0].choices
    flags = {flag for sub in commands.values() for flag in sub._option_string_actions} - {"-h"}
    assert (commands.keys() | flags) - words == set()


def test_the_projects_and_repositories_example_builds(tmp_path):
    stack = {"config": {"secrets": {"registry": "a"}}}
    write_files(
        tmp_path,
        {"fleet.yaml": blocks("docs/reference/addons.md", "yaml")[-1], "Pulumi.a.yaml": stack},
    )
    objects = Project.open(tmp_path, None).bundle().objects
    assert sorted(objects) == ["AppProject/platform", "Secret/repo-charts"]
