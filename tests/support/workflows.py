"""The CI files that `init` writes, so that tests can run their scripts."""

import yaml

from appset_bridge._scaffold.repository import variant


def shipped(name):
    return yaml.safe_load(variant(name, python=False))


def github_step(workflow, name):
    [job] = shipped(workflow)["jobs"].values()
    return next(step for step in job["steps"] if step.get("name") == name)


def gitlab_job(name):
    """With the keys of the jobs that it extends."""
    jobs = shipped("gitlab-ci.yml") | shipped("gitlab-deploy.yml") | shipped("gitlab-setup.yml")
    job = jobs[name]
    return gitlab_job(job["extends"]) | job if "extends" in job else job


def gitlab_script(name):
    return "\n".join(gitlab_job(name)["script"])
