"""A comment always fits, and users' text never leaves its code block."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from appset_bridge._core.problems import Location, Problem
from appset_bridge._plan.comparison import Workloads
from appset_bridge._report.diff import Differ
from appset_bridge._report.markdown import LIMIT, as_markdown
from appset_bridge._report.model import Action, Category, Plan, PlannedChange
from appset_bridge._report.text import as_summary, as_text

PIECES = ["```", "````", "~~~", "`", "\n", "\r", "\u2028", "\x1b", " ", "</pre>", "<!--", "🚀"]
PIECES += ["@MARK", "<b>MARK</b>", "[MARK](x)", "# MARK", "\n```\nMARK", "`" * 1200]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def application(name, action=Action.CHANGE, before=None, after=None, **more):
    fields = tuple(Differ().fields(before, after))
    return PlannedChange(Category.APPLICATION, "Application", name, action, fields=fields, **more)


def plan_of(texts, copies):
    a, b, c, d = texts
    changes = [
        application(f"{a}{n}", before={b: c}, after={b: f"{d}{n}"}, cause=c) for n in range(copies)
    ]
    problems = [Problem("x", Location(a, n + 1), b, c) for n in range(copies)]
    return Plan(a, b, changes, 0, [d] * copies, [c], False, problems, problems)


def outside_code(markdown):
    for token in MarkdownIt().parse(markdown):
        assert token.type not in ("html_block", "code_block")
        for child in token.children or ():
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
    assert "MARK" not in outside
    assert "Warnings:" in outside  # the last block's title, which an open fence would swallow
    assert all(line.isprintable() for line in (markdown + as_text(plan)).split("\n"))


@pytest.mark.parametrize("render", [as_markdown, as_summary])
def test_deletions_stay_and_the_rest_is_counted(render):
    changes = [application(f"app-{n:04}", before={"k": n}, after={"k": -1}) for n in range(5000)]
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
