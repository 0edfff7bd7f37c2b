"""The work for a long list of destinations or of stale names grows with its length alone."""

import cProfile
import pstats

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appset_bridge._selectors.names import KnownNames
from appset_bridge._selectors.surprises import likely_meant
from support.fleets import addon, cluster
from support.plans import commit


def with_project(names):
    destinations = [{"server": f"https://{name}.test", "namespace": "dns"} for name in names]
    project = {"sourceRepos": ["*"], "destinations": destinations}
    return {"projects": {"p": project}, "addons": {"dns": addon(project="p")}}


def with_stale_names(names):
    return {"addons": {"dns": addon(exclude=[f"old-{name}" for name in names])}}


@pytest.mark.parametrize("rest", [with_project, with_stale_names])
def test_four_times_the_clusters_take_four_times_the_calls(workspace, rest):
    def calls(size):
        names = [f"c{n}" for n in range(size)]
        workspace.write({"clusters": [cluster(name) for name in names], **rest(names)})
        commit(workspace.directory)
        with cProfile.Profile() as profile:
            workspace.run("plan", "--base", "main").ok()
        return pstats.Stats(profile).total_calls

    calls(2)  # imports and caches
    assert calls(160) < 4.4 * calls(40)


NAMES = st.text("abC1-", min_size=1, max_size=5)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(NAMES, st.lists(NAMES, max_size=20))
def test_the_index_finds_the_typo_that_a_full_search_finds(typed, names):
    assert KnownNames(names, "cluster").likely_meant(typed) == likely_meant(typed, sorted(names))
