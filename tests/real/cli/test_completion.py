"""Shell completion offers the right words, in Bash and in the other shells."""

import shlex

import pytest

from support.project import run


def offered(line, directory):
    """What bash offers at the end of a line."""
    words = " ".join(map(shlex.quote, line.split(" ")))
    script = f"""
        eval "$(appset-bridge completion bash)"
        read -r -a spec <<< "$(complete -p appset-bridge)"
        COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        COMP_LINE={shlex.quote(line)}; COMP_POINT=${{#COMP_LINE}}
        "${{spec[-2]}}"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return sorted(run("bash", "--norc", "-c", script, cwd=directory).ok().stdout.split())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        pytest.param("appset-bridge i", ["import", "init"], id="commands"),
        pytest.param("appset-bridge plan --de", ["--detailed-exitcode"], id="options"),
        pytest.param("appset-bridge plan -o ", ["json", "markdown", "text"], id="choices"),
        pytest.param("appset-bridge generate se", ["sets", "sets.yaml"], id="files"),
        pytest.param("appset-bridge init se", ["sets"], id="directories"),
    ],
)
def test_bash(tmp_path, line, words):
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets.yaml").touch()
    assert offered(line, tmp_path) == words


@pytest.mark.parametrize(
    ("shell", "registration"), [("zsh", "#compdef appset-bridge"), ("fish", "complete -c appset-b")]
)
def test_the_other_shells_get_the_same_words(shell, registration):
    script = run("appset-bridge", "completion", shell).ok().stdout
    assert registration in script
    assert "detailed-exitcode" in script
