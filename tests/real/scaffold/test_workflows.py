"""The shipped workflows: their scripts run on a real repository, against a loopback API."""

import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from appset_bridge._cli.main import main
from support.fleets import cluster
from support.plans import commit, git, serving
from support.project import run, write_files
from support.workflows import github_step, gitlab_job, gitlab_script, shipped

BOT, PERSON = {"type": "Bot", "id": 1}, {"type": "User", "id": 2}
THREADS = ("/repos/acme/infra/issues/7/comments", "/projects/5/merge_requests/7/notes")


def comment(number, author, body):
    return {"id": number, "user": author, "author": author, "body": body}


def api_for(comments):
    class Api(BaseHTTPRequestHandler):
        def answer(self):
            url = urlsplit(self.path)
            size = int(self.headers["Content-Length"] or 0)
            given = json.loads(self.rfile.read(size) or "{}")
            assert "TOKEN" in (self.headers["Authorization"] or self.headers["PRIVATE-TOKEN"])
            head, _, last = url.path.rpartition("/")
            result = BOT
            if self.command == "GET" and url.path in THREADS:
                page = int(parse_qs(url.query)["page"][0])
                result = comments[(page - 1) * 100 : page * 100]
            elif self.command == "POST" and url.path in THREADS:
                comments.append(comment(len(comments), BOT, given["body"]))
            elif (self.command, head) in (
                ("PATCH", "/repos/acme/infra/issues/comments"),
                ("PUT", THREADS[1]),
            ):
                comments[int(last)]["body"] = given["body"]
            else:
                assert (self.command, url.path) == ("GET", "/user")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(result).encode())

        do_GET = do_POST = do_PATCH = do_PUT = answer

        def log_message(self, *_):
            pass

    return Api


def on_github(directory, address, stack):
    plan = github_step("github-workflow.yml", "Plan")
    [post] = shipped("github-comment-action.yml")["runs"]["steps"]
    env = {
        "STACK": stack,
        "RUNNER_TEMP": str(directory.parent),
        "GITHUB_STEP_SUMMARY": str(directory.parent / "summary.md"),
        "GITHUB_BASE_REF": "main",
        "GITHUB_API_URL": f"http://{address}",
        "GITHUB_REPOSITORY": "acme/infra",
    }
    code = run("bash", "-e", "-c", plan["run"], cwd=directory, env=env).code
    own = {"GITHUB_TOKEN": "TOKEN", "PULL_REQUEST": "7", "CAN_COMMENT": "true"}
    own["SUBJECT"] = github_step("github-workflow.yml", "Comment")["with"]["subject"]
    assert own.keys() == post["env"].keys()
    run("python", "-c", post["run"], cwd=directory, env=env | own).ok()
    return code


def on_gitlab(directory, address, stack, status="failed"):
    job = gitlab_job("appset-bridge")
    env = {
        **job["variables"],
        "STACK": stack,
        "PLAN_TOKEN": "TOKEN",
        "CI_JOB_STATUS": status,
        "CI_API_V4_URL": f"http://{address}",
        "CI_MERGE_REQUEST_PROJECT_ID": "5",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": git(directory, "rev-parse", "HEAD^").strip(),
    }
    code = run("bash", "-e", "-c", *job["script"], cwd=directory, env=env).code
    run("bash", "-e", "-c", *job["after_script"], cwd=directory, env=env).ok()
    return code


def test_the_github_workflows_pass_actionlint(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    commit(tmp_path)  # it finds the local actions and workflows from the repository's root
    assert "Found 0 errors in 6 files" in run("actionlint", "-verbose", cwd=tmp_path).ok().stderr


def test_init_writes_for_gitlab_in_place_of_github(tmp_path):
    assert main(["init", str(tmp_path), "--ci", "gitlab"]) == 0
    assert sorted(path.name for path in tmp_path.glob(".git[hl]*")) == [".gitlab", ".gitlab-ci.yml"]
    main_file = shipped("gitlab-ci.yml")
    included = [*main_file["include"], *shipped("gitlab-deploy.yml")["include"]]
    paths = [each["local"] for each in included]
    paths.append(main_file["appset-bridge-deploy"]["trigger"]["include"])
    assert all((tmp_path / path).is_file() for path in paths)


def chart_in(directory):
    """A chart in a local repository, whose one object shows the value `zone`."""
    template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: dns}, data: {zone: z-%s}}"
    files = {"Chart.yaml": {"apiVersion": "v2", "name": "dns", "version": "1.0.0"}}
    write_files(directory, files | {"templates/map.yaml": template % "{{ .Values.zone }}"})
    commit(directory)
    return {"repo": directory.as_uri(), "path": ".", "version": "main"}


def test_a_deploy_takes_the_head_of_main_and_keeps_it(tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    origin.mkdir()
    commit(origin)
    commit(origin)
    old, head = git(origin, "rev-parse", "HEAD^", "HEAD").split()
    git(tmp_path, "clone", origin, clone)

    def script(text, **env):
        return run("bash", "-e", "-c", text, cwd=clone, env=env)

    git(clone, "switch", "--detach", old)  # the commit of a slow or repeated pipeline
    rerun = github_step("github-up.yml", "Refuse to rerun an old commit")["run"]
    refused = script(rerun)
    assert (refused.code, "Re-run all jobs" in refused.stdout) == (1, True)

    script(gitlab_script("appset-bridge-head"), CI_DEFAULT_BRANCH="main").ok()
    passed_on = dict([(clone / "head.env").read_text().strip().split("=")])
    for stack in ("dev", "prod"):
        job = gitlab_job(f"appset-bridge-deploy-{stack}")
        assert "appset-bridge-head" in job["needs"]
        git(clone, "switch", "--detach", old)
        script(job["before_script"][0], **passed_on).ok()
        assert git(clone, "rev-parse", "HEAD").strip() == head
        script(rerun).ok()

    git(clone, "switch", "--detach", old)  # any other job keeps its own commit
    script(gitlab_job("appset-bridge")["before_script"][0]).ok()
    assert git(clone, "rev-parse", "HEAD").strip() == old


@pytest.mark.parametrize("system", ["github", "gitlab"])
def test_a_terraform_change_is_planned_and_its_files_are_removed(tmp_path, system):
    directory, scratch = tmp_path / "checkout", tmp_path / "scratch"
    values = {"zone": "${{ sources.infra.outputs.zone }}"}
    fleet = {
        "sources": {"infra": {"terraform": "terraform/terraform.tfstate"}},
        "clusters": [cluster("eu")],
        "addons": {"dns": {"chart": chart_in(tmp_path / "chart"), "values": values}},
    }
    files = {"fleet.yaml": fleet, "Pulumi.dev.yaml": "", "Pulumi.yaml": "name: demo\n"}
    write_files(directory, files | {"terraform/main.tf": 'output "zone" { value = "old" }'})
    run("tofu", "-chdir=terraform", "apply", "-auto-approve", cwd=directory).ok()
    commit(directory)
    base = git(directory, "rev-parse", "HEAD").strip()
    git(directory, "checkout", "--quiet", "--detach")
    values["zone"] = "${{ sources.infra.outputs.renamed }}"
    write_files(directory, {"fleet.yaml": fleet})
    commit(directory)
    scratch.mkdir()

    if system == "github":
        script = github_step("github-terraform.yml", "Plan")["run"]
        plain = github_step("github-workflow.yml", "Plan")["run"]
    else:
        script = gitlab_job("appset-bridge-terraform")["script"][-1]
        plain = gitlab_script("appset-bridge")
    env = {"STACK": "dev", "SOURCE": "infra", "RUNNER_TEMP": str(directory), "TMPDIR": str(scratch)}
    env |= dict.fromkeys(("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), "main")
    env |= {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    # An output that is renamed in the fleet alone fails, and one that is renamed in both passes.
    assert run("bash", "-e", "-c", plain, cwd=directory, env=env).code == 1
    write_files(directory, {"terraform/main.tf": 'output "renamed" { value = "new" }'})
    git(directory, "reset", "--soft", base)
    commit(directory)
    run("bash", "-e", "-c", plain, cwd=directory, env=env).ok()
    run("bash", "-e", "-c", f'terraform() {{ tofu "$@"; }}\n{script}', cwd=directory, env=env).ok()
    assert 'helm.values.zone: "old" -> "new"' in (directory / "plan.md").read_text()
    assert '"z-old" -> "z-new"' in (directory / "plan.md").read_text()
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("job", [on_github, on_gitlab])
def test_one_comment_for_each_stack_is_kept_up_to_date(tmp_path, job):
    directory = tmp_path / "checkout"
    dns = {"chart": chart_in(tmp_path / "chart"), "values": {"zone": "old"}}
    fleet = {"clusters": [cluster("eu")], "addons": {"dns": dns}}
    stacks = {"Pulumi.dev.yaml": "", "Pulumi.prod.yaml": "", "Pulumi.yaml": "name: demo\n"}
    write_files(directory, {"fleet.yaml": fleet, **stacks})
    commit(directory)
    git(directory, "switch", "--detach")
    marker = "<!-- appset-bridge plan: dev -->\n"
    others = [comment(number, PERSON, marker + "quoted") for number in range(120)]
    comments = [dict(each) for each in others]

    with serving(api_for(comments)) as address:
        write_files(directory, {"fleet.yaml": fleet | {"addons": {}}})
        commit(directory)
        assert job(directory, address, "dev") == 3
        assert "- Application dns-eu: DELETED with its workloads" in comments[120]["body"]

        dns["values"]["zone"] = "new"
        write_files(directory, {"fleet.yaml": fleet})
        assert job(directory, address, "prod") == 0
        write_files(directory, {"fleet.yaml": "typo: 1"})
        if job is on_gitlab:  # which runs after_script for a cancelled job too
            job(directory, address, "prod", "canceled")
        assert job(directory, address, "dev") == 1

    dev, prod = comments[120:]
    assert comments[:120] == others
    assert dev["body"].startswith(marker + "### Plan for stack `dev`\n\n**There is no plan")
    assert "typo" in dev["body"]
    assert '"z-old" -> "z-new"' in prod["body"]
