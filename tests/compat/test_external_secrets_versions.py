"""ExternalSecrets are Synced on the operator's own CRD of each version."""

import pytest
import yaml

from support.external_secrets import check_synced
from support.outside_data import EXTERNAL_SECRET_VERSIONS, needs_external_secret_versions


@needs_external_secret_versions
@pytest.mark.parametrize("path", EXTERNAL_SECRET_VERSIONS, ids=lambda path: path.stem)
def test_external_secrets_are_synced(world, tmp_path, path):
    check_synced(world, tmp_path, yaml.safe_load(path.read_text()))
