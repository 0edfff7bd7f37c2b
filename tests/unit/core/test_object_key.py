from appset_bridge._core.marks import to_json
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.yaml_write import write_yaml

KEY, TEXT = ObjectKey.of("Secret", "only-a-key"), "Secret/only-a-key"


def test_a_stored_key_gives_its_parts():
    key = ObjectKey(TEXT)
    assert (key, key.kind, key.name) == (KEY, "Secret", "only-a-key")


def test_a_key_is_written_as_its_text():
    assert write_yaml({KEY: [KEY]}) == f"{TEXT}:\n- {TEXT}\n"
    assert to_json({KEY: [KEY]}) == to_json({TEXT: [TEXT]})
