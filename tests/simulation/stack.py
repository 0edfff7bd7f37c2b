"""`pulumi up` without Pulumi: the product's own checks and stages, and Pulumi's writes between."""

import json
from pathlib import Path

from appset_bridge._core.names import type_token
from appset_bridge._core.problems import BadInput
from appset_bridge._deploy.execute import execute
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.objects import plural
from appset_bridge._deploy.reader import Claim
from appset_bridge._deploy.repair import as_sent
from appset_bridge._fleet.objects.manifests import FIELD_MANAGER
from appset_bridge._kube.connection import Connection, KubeError
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.stages import Restore, Stage, Write
from appset_bridge._project.project import Project, forget_hubs
from appset_bridge._project.stack_config import StackConfig
from appset_bridge._pulumi.deploy import preflight
from appset_bridge._pulumi.runtime.stacks import StoredResource
from simulation.fleet import SimulatedSite
from simulation.run import Killed
from simulation.wiring import current

_KUBECONFIG = {
    "current-context": "hub",
    "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": "hub"}}],
    "clusters": [{"name": "hub", "cluster": {"server": "https://hub.test"}}],
    "users": [{"name": "hub", "user": {"token": "token"}}],
}
_HUB = Connection(json.dumps(_KUBECONFIG))


class _Files:
    def __init__(self, files):
        self._files = files

    def read(self, path):
        if path.name not in self._files:
            raise FileNotFoundError(path)
        return json.dumps(self._files[path.name], indent=1).encode()

    def glob(self, directory, pattern):
        return [directory / pattern] * (pattern in self._files)


class Stack:
    resource = "fleet"  # the name of its component

    def __init__(self, name, estate, hub=_HUB, site=None, directory=Path("/simulated")):
        self.name, self._estate, self._directory = name, estate, directory
        self._config, self._site = StackConfig("demo", name, hub=hub), site or SimulatedSite()
        self._parent = f"urn:pulumi:{name}::demo::{type_token('Fleet')}"
        self._resources = {}  # Pulumi's state

    def up(self, run):
        self.perform(run, self._up)

    def perform(self, run, work):
        """Call ``work`` with the stack's project as ``run``, and note how it has ended."""
        outer = vars(current).copy()
        vars(current).update(estate=self._estate, run=run, resources=self._resources)
        forget_hubs()
        files = _Files(run.fleet.files(run.state, self._site))
        claim = Claim(f"{self._parent}::{self.resource}")
        try:
            work(Project(self._directory, self._config, claim, files=files, live=True, strict=True))
            run.outcome = "ok"
        except (BadInput, DeployFailure, KubeError) as error:
            run.outcome = "refused" if isinstance(error, BadInput) else "failed"
            run.say(str(error))
        except Killed:
            pass
        finally:
            vars(current).update(outer)

    def refresh(self):
        """`pulumi refresh` on a hub that has lost everything."""
        self._resources = {key: it for key, it in self._resources.items() if key == "ledger"}

    def _up(self, project):
        checked = preflight.check(project, None, alone=False, hub_may_be_new=False)
        run, bundle = checked.run, checked.bundle
        for stage in checked.schedule.stages:
            if writes := [step for step in stage.steps if isinstance(step, Write)]:
                run.check()
                for write in writes:
                    self._write(bundle.objects[write.key], write.changes, stage.phase, checked)
            else:
                execute(stage, run)
            if stage.phase is Phase.BEGIN and run.ledger.ledger.is_stored:
                kind = type_token("Ledger")
                self._note("ledger", f"{self._parent}${kind}::fleet-ledger", kind, {})
        is_missing = run.hub.get(checked.record.key) is None
        self._write(checked.record, is_missing, Phase.END, checked)
        for key in self._resources.keys() - {*bundle.objects, checked.record.key, "ledger"}:
            del self._resources[key]

    def _write(self, item, is_due, phase, checked):
        """Pulumi writes what differs from its state, and `execute` puts back what has drifted."""
        manifest, known = item.owned_by(checked.bundle.owner), self._resources.get(item.key)
        sent = as_sent(manifest)
        if known is None or known.outputs != sent:
            client = checked.run.hub.client
            client.apply(sent, plural(sent["kind"]), manager=FIELD_MANAGER, force=True)
            self._note(item.key, item.key, f"kubernetes:core/v1:{sent['kind']}", sent)
        elif is_due:
            execute(Stage(phase, [Restore(manifest)]), checked.run)

    def _note(self, key, urn, kind, outputs):
        self._resources[key] = StoredResource(urn=urn, type=kind, outputs=outputs)
