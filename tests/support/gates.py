"""What the tests of `verify` and `notify` share."""

import json
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from appset_bridge._core.problems import Location, Problems
from appset_bridge._deploy.verify.verifier import Verifier
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.rollouts.verify import Verify
from appset_bridge._rollout.verification import Soak, Subject
from support.hub import wait_for
from support.plans import serving


class _Cluster:
    def __init__(self, name):
        self.name, self.scope = name, {"name": name}


def checks_for(*written, cluster="a", soak=600, **scope):
    """The checks of a `verify` on one cluster."""
    problems = Problems()
    verify = Verify(Fragment(list(written), Location("fleet.yaml")), problems)
    found = verify.by_cluster([_Cluster(cluster)], scope, soak)
    problems.check()
    return found[cluster]


def finding_of(checks, since=0, until=0, now=None, directory=Path(), secrets=None):
    """What a run finds that comes at ``now``, when the soak is over."""
    subject = Subject("shop", "a", since)
    with closing(Verifier(directory, lambda _: secrets)) as verifier:

        def found():
            verifier.ask({subject: Soak(checks, until)}, now or until)
            return subject in verifier.findings

        wait_for(found, pause=0.01)
        return verifier.findings[subject]


@contextmanager
def webhook(status=200, delay=0):
    """Gives a URL, and a list that gets each request's path, headers and JSON."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            heard.append({"path": self.path, "headers": self.headers, **json.loads(body)})
            time.sleep(delay)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with serving(Handler) as address:
        yield f"http://{address}/CANARY-hook", heard
