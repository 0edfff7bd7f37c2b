"""A directory whose state a provider keeps is never read from a leftover local file."""

import json

import pytest

from support.states import load, raw_state, small_outputs, write

BLOCK = 'terraform {\n  state_store "acme_fs" {\n    provider "acme" {}\n  }\n}\n'
POINTER = json.dumps({"version": 3, "state_store": {"type": "acme_fs", "config": {}}})


@pytest.mark.parametrize(
    ("files", "code"),
    [
        pytest.param({"main.tf": BLOCK}, "backend-unsupported", id="declared"),
        pytest.param(
            {"main.tf.json": json.dumps({"terraform": {"state_store": {"acme_fs": {}}}})},
            "backend-unsupported",
            id="declared in JSON",
        ),
        pytest.param(
            {".terraform/terraform.tfstate": POINTER}, "backend-unsupported", id="pointer"
        ),
        pytest.param(
            {"main.tf": "", ".terraform/terraform.tfstate": POINTER},
            "not-initialised",
            id="no longer declared",
        ),
    ],
)
def test_a_state_store_is_named_and_refused(tmp_path, files, code):
    write(tmp_path, files | {"terraform.tfstate": raw_state()})
    error = load({"terraform": str(tmp_path)}).error
    assert error.code == code and "state_store" in error.cause


def test_the_word_elsewhere_is_no_state_store(tmp_path):
    text = 'terraform {\n  # state_store "a" {}\n}\nmodule "state_store" {\n  source = "./a"\n}\n'
    write(tmp_path, {"main.tf": text, "terraform.tfstate": raw_state()})
    assert load({"terraform": str(tmp_path)}).outputs == small_outputs()
