"""A hub in memory that is too large to list, and that notes what is asked of it."""

from dataclasses import replace

from appset_bridge._applications.application import App
from appset_bridge._applications.resources import resources_of
from appset_bridge._deploy.comparing import compare_with_hub
from appset_bridge._plan.deployed import ApplicationMetadata, OtherNamespaces, deployed_from


class LargeHub:
    """It holds what ``bundle`` deploys, and whatever a test adds to ``applications``."""

    def __init__(self, bundle):
        self.whole = deployed_from(bundle, None)
        self.applications = {
            n: replace(a, resources=()) for n, a in self.whole.applications.items()
        }
        self.elsewhere = OtherNamespaces()
        self.was_listed, self.was_read = False, set()

    def add(self, manifest, set_name=None):
        app = replace(App.of(manifest, set_name), resources=resources_of(manifest))
        self.applications[app.name] = app

    def set_resources(self, name, *resources):
        found = resources_of({"status": {"resources": resources}})
        self.applications[name] = replace(self.applications[name], resources=found)

    def compare(self, bundle):
        unread = replace(self.whole, applications_metadata={}, applications={}, is_listed=False)
        return compare_with_hub(self, unread, bundle, None)

    def listing(self):
        self.was_listed = True
        return {name: ApplicationMetadata.of(app) for name, app in self.applications.items()}

    def read(self, names):
        self.was_read.update(names)
        return {name: self.applications.get(name) for name in names}

    def awaited_sets(self):
        return {}

    def other_namespaces(self):
        return self.elsewhere
