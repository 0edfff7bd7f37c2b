"""Reading a local Git checkout in the way that Argo CD's Git generator reads a repository."""

import pytest

from appset_bridge._core.problems import BadInput
from appset_bridge._engine.generators.globs import file_matcher
from appset_bridge._sources.git_checkout import local_checkouts
from support.engine_cases import commit, git_in

URL = "https://git.test/acme/infra.git"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """On the branch "change", with edits that are not committed."""
    root = tmp_path_factory.mktemp("repository")
    commit(root, {"a/x.yaml": "base", "gone/x.yaml": "base", ".gitignore": "ignored"})
    git_in(root, "tag", "v1")
    git_in(root, "remote", "add", "origin", "git@git.test:acme/infra")
    git_in(root, "update-ref", "refs/remotes/origin/staging", "HEAD")
    git_in(root, "switch", "--create", "change")
    (root / "link.yaml").symlink_to("a/x.yaml")
    (root / "outside.yaml").symlink_to(tmp_path_factory.mktemp("other") / "x")
    (root / "outside.yaml").write_text("not ours")
    commit(root, {"a/x.yaml": "committed", "a/b/[x] é.json": "", "a/b.c": ""})
    (root / "a/x.yaml").write_text("edited")
    (root / "gone/x.yaml").unlink()
    for name in ("new", "ignored"):
        (root / name).mkdir()
        (root / name / "x.yaml").write_text("new")
    return root


@pytest.mark.parametrize(
    ("options", "revision", "content"),
    [
        pytest.param({}, "HEAD", b"committed", id="HEAD"),
        pytest.param({}, "", b"committed", id="empty"),
        pytest.param({}, "main", b"base", id="branch"),
        pytest.param({}, "staging", b"base", id="remote branch"),
        pytest.param({"working_tree": True}, "main", b"edited", id="working tree"),
        pytest.param({"working_tree": True}, "v1", b"base", id="a tag stays"),
        pytest.param({"working_tree": True}, "staging", b"base", id="another branch stays"),
        pytest.param(
            {"working_tree": True, "target": "origin/staging"}, "staging", b"edited", id="target"
        ),
        pytest.param({"head": "v1"}, "HEAD", b"base", id="base revision"),
    ],
)
def test_which_content_is_read(repository, options, revision, content):
    status = git_in(repository, "status", "--short")
    checkout = local_checkouts({}, repository / "a", **options)(URL, revision)
    assert checkout.read("a/x.yaml") == content
    assert git_in(repository, "status", "--short") == status


@pytest.mark.parametrize(
    ("url", "revision", "found"),
    [
        ("ssh://git@git.test:2222/acme/infra.git/", "main", True),
        ("https://me:token@GIT.test/acme/infra", "refs/heads/main", True),
        ("https://git.test/acme/other", "main", False),
        ("file:///no/such/directory", "main", False),
        (URL, "absent", False),
        (URL, "--all", False),
    ],
)
def test_which_urls_and_revisions_are_found(repository, url, revision, found):
    assert (local_checkouts({}, repository)(url, revision) is not None) is found


@pytest.mark.parametrize(
    ("working_tree", "directories"), [(False, ["a", "a/b", "gone"]), (True, ["a", "a/b", "new"])]
)
def test_directories_and_links(repository, working_tree, directories):
    checkout = local_checkouts({}, repository, working_tree=working_tree)(URL, "HEAD")
    assert checkout.directories() == directories
    assert checkout.read("link.yaml") == checkout.read("a/x.yaml")
    with pytest.raises(OSError, match="not a file in the repository"):
        checkout.read("outside.yaml")


def test_a_named_directory_need_not_be_a_repository(repository, tmp_path):
    assert local_checkouts({URL: repository / "new"}, None)(URL, "v9").files() == ["x.yaml"]
    with pytest.raises(BadInput, match="there is no directory"):
        local_checkouts({URL: tmp_path / "absent"}, None)


@pytest.mark.parametrize(
    "pathspec",
    [
        *("*", ".", "a", "a/", "a/*", "a/b", "a/b/", "a/b*", "*.yaml", "*/x.yaml", "**/x.yaml"),
        *("a/**/x.yaml", "a/**/*.json", "./a//x.yaml", "gone/../a", "?/x.yaml", "a?x.yaml", "*/b"),
        *(
            "[a-g]*",
            "[!a]*",
            "[^a]*",
            "[[:alpha:]]/*",
            "a/b/[x] é.json",
            r"*\[x]*",
            "[",
            "a/x.yaml/",
        ),
    ],
)
def test_file_patterns_match_as_in_git(repository, pathspec):
    files = git_in(repository, "ls-files", "-z").split("\0")[:-1]
    expected = git_in(repository, "ls-files", "-z", "--", pathspec).split("\0")[:-1]
    assert list(filter(file_matcher(pathspec), files)) == expected
