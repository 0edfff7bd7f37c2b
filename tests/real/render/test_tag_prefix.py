"""`plan --manifests` finds the tag that a source's `tagPrefix` means."""

from support.fleets import cluster
from support.kinds import manifest
from support.plans import commit, git
from support.project import write_files


def test_a_tag_prefix_is_resolved_as_argo_cd_does(workspace, tmp_path_factory):
    repository = tmp_path_factory.mktemp("tagged")
    for tag in ("dns/1.0.0", "dns/1.1.0", "web/1.9.0", "1.0.0", "1.8.0", "3.0.0", "last"):
        write_files(repository, {"app/map.yaml": manifest(name=f"at-{tag.replace('/', '-')}")})
        commit(repository)
        git(repository, "tag", tag)

    def plan(revision):
        source = {"repoURL": repository.as_uri(), "path": "app", "tagPrefix": "dns/"}
        addons = {"a": {"sources": [source | {"targetRevision": revision}]}}
        before = {"clusters": [cluster("eu")]}
        return workspace.plan(before, before | {"addons": addons}, "--manifests")

    for revision, name in {"1.0.0": "dns-1.0.0", "1.*": "dns-1.1.0", "main": "last"}.items():
        assert f"at-{name}" in plan(revision).ok().stdout
    for revision in ("3.0.0", "3.*"):
        refused = plan(revision)
        assert refused.code == 1
        assert f'no branch, tag or commit "dns/{revision}"' in refused.stderr
