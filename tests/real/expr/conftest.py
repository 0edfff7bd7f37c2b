import base64
import json
import subprocess

import pytest


@pytest.fixture(scope="session")
def helm(tmp_path_factory):
    """What a chart sees as ``.Values``, given files for `-f`; ``None`` if Helm refuses them."""
    chart = tmp_path_factory.mktemp("chart")
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: echo, version: 1.0.0}")
    (chart / "templates").mkdir()
    (chart / "templates/echo.yaml").write_text("values: {{ mustToJson .Values | b64enc }}\n")
    folder = tmp_path_factory.mktemp("values")

    def values(*texts, defaults=""):
        (chart / "values.yaml").write_text(defaults)
        command = ["helm", "template", chart]
        for number, text in enumerate(texts):
            (folder / f"{number}.yaml").write_bytes(text.encode())
            command += ["-f", folder / f"{number}.yaml"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        if done.returncode:
            assert "failed to parse" in done.stderr, done.stderr
            return None
        return json.loads(base64.b64decode(done.stdout.split()[-1]))

    return values
