"""A comment always fits, and users' text never leaves its code block."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from appset_bridge._core.problems import Location, Problem
from appset_bridge._plan.comparison import Workloads
from appset_bridge._report.diff import Differ
from appset_bridge._report.markdown import as_markdown, errors_as_markdown
from appset_bridge._report.model import Action, Category, Field, Plan, PlannedChange
from appset_bridge._report.text import as_summary, as_text

LIMIT = 65_536  # characters in a comment on GitHub
PIECES = [
    "|",
    "\\|",
    "\\",
    "</details>",
    "```",
    "````",
    "~~~",
    "`",
    "\n",
    "\r",
    "\u2028",
    "\x1b",
    " ",
    "</pre>",
    "<!--",
    "🚀",
]
PIECES += ["@MARK", "<b>MARK</b>", "[MARK](x)", "# MARK", "\n```\nMARK", "`" * 1200]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def application(name, action=Action.CHANGE, before=None, after=None, **more):
    fields = tuple(Differ().fields(before, after))
    return PlannedChange(Category.APPLICATION, "Application", name, action, fields=fields, **more)


def plan_of(texts, copies):
    a, b, c, d = texts
    changes = [
        application(f"{a}{n}", before={b: c}, after={b: f"{d}{n}"}, cause=c, addon=d)
        for n in range(copies)
    ]
    problems = [Problem("x", Location(a, n + 1), b, c) for n in range(copies)]
    changes.append(application("held", Action.CREATE, cluster=a, addon=b, held_by=c))
    plan = Plan(a, b, changes[:-1], 0, [d] * copies, [c], False, problems, problems)
    safety = {a: [Field((b,), Action.CHANGE, c, d)]}
    return replace(plan, held=changes[-1:], columns={a: d}, safety=safety, pending=plan)


def outside_code(markdown):
    for token in MarkdownIt().enable("table").parse(markdown):
        assert token.type != "code_block"
        if token.type == "html_block":
            assert re.fullmatch(r"<details><summary>.*</summary>\n|</details>\n", token.content)
            yield token.content
        for child in (each for each in token.children or () if each.content != "<br>"):
            assert child.type in ("text", "code_inline", "strong_open", "strong_close")
            if child.type == "text":
                yield child.content


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.tuples(TEXTS, TEXTS, TEXTS, TEXTS), st.sampled_from([1, 1, 2, 60]))
def test_no_text_breaks_out(texts, copies):
    plan = plan_of(texts, copies)
    markdown = as_markdown(plan)
    outside = "".join(outside_code(markdown))
    assert len(markdown.encode()) < LIMIT - 300  # a workflow adds its marker
    assert "MARK" not in outside + "".join(outside_code(errors_as_markdown(texts[0], plan.stops)))
    assert outside.count("<details>") == outside.count("</details>")
    assert "Pending already" in outside  # the last part's title, which an open fence would swallow
    assert all(line.isprintable() for line in (markdown + as_text(plan)).split("\n"))


@pytest.mark.parametrize("render", [as_markdown, as_summary])
def test_deletions_stay_and_the_rest_is_counted(render):
    changes = [
        application(f"app-{n:04}", before={"k": n}, after={"k": -1}, addon="app")
        for n in range(5000)
    ]
    changes.append(application("zzz", Action.DELETE, workloads=Workloads.DELETED, allowed=True))
    text = render(Plan("dev", "main", changes, 0))
    assert len(text.encode()) < LIMIT
    assert "1 to delete, 5,000 to change" in text
    assert "- Application zzz: DELETED with its workloads" in text
    assert f"{5000 - text.count('~ Application'):,} objects to change." in text.split("Left out")[1]


def test_one_huge_change_does_not_push_out_the_others():
    huge = application("a", before={}, after={f"key{n}": n for n in range(9000)})
    text = as_markdown(
        Plan("dev", "main", [huge, application("b", before=[1], after=[2])], 0), full=True
    )
    assert "… and 8,800 more lines\n~ Application b\n" in text
    assert "**Left out to fit:** all or part of 8,800 lines." in text


@pytest.mark.parametrize("text", ["a|b", "a\\|b", "`a`", "<b>a</b> **b** @c &amp;", "a``|`"])
def test_a_cell_shows_its_very_text(text):
    change = application("x", Action.CREATE, addon=text, cluster="eu")
    markdown = as_markdown(Plan("dev", "main", [change], 0, columns={"eu": text}))
    tokens = MarkdownIt().enable("table").parse(markdown)
    cells = [
        tokens[n + 1]
        for n, token in enumerate(tokens)
        if token.tag in ("td", "th") and token.nesting > 0
    ]
    shown = ["".join(child.content for child in cell.children) for cell in cells]
    assert shown == ["add-on", "change", text, text, "created", "1"]


@pytest.mark.parametrize("render", [as_markdown, as_summary])
def test_the_table_outlasts_the_details(render):
    changes = [
        application(
            f"a{a}-{n}", before={"k": n}, after={"k": -a - 1}, addon=f"a{a}", cluster=f"c{n}"
        )
        for a in range(50)
        for n in range(100)
    ]
    changes = [replace(each, cause=f"reason {n}") for n, each in enumerate(changes)]
    text = render(Plan("dev", "main", changes, 0))
    assert len(text.encode()) < LIMIT
    assert "Left out" in text
    assert len(re.findall(r"k: … -> -\d+\W+100", text)) == 50
