"""Which labels and annotations of its clusters a set reads."""

import pytest

from appset_bridge._engine.reads import reads_of
from support.fleets import appset, selecting

KEYS = [("labels", "a"), ("labels", "b.c/d"), ("annotations", "a"), ("annotations", "ab")]
LABEL, DOTTED, ANNOTATION, _ = KEYS


def read(manifest):
    reads = reads_of(manifest)
    return [key for key in KEYS if reads.metadata(*key)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b.c/d ab {{ .name }} {{/* .metadata.labels.a */}}", []),
        ("{{ .metadata.labels.a }}", [LABEL]),
        ('{{ index .metadata.labels "b.c/d" }}', [DOTTED]),
        ('{{ index . "metadata" "annotations" `a` | upper }}', [ANNOTATION]),
        ("{{ with .metadata }}{{ .annotations.a }}{{ else }}{{ .name }}{{ end }}", [ANNOTATION]),
        ("{{ $m := .metadata.labels }}{{ range .x }}{{ $m.a }}{{ .b }}{{ end }}", [LABEL]),
        ("{{ range .x }}{{ $.metadata.labels.a }}{{ end }}", [LABEL]),
        ("{{ range $c := .clusters }}{{ $c.metadata.labels.a }}{{ end }}", [LABEL]),
        ("{{ if .metadata.labels }}x{{ end }}", []),
        ('{{ index .metadata.annotations (printf "%s" .metadata.labels.a) }}', [LABEL, *KEYS[2:]]),
        ('{{ "a" | index .metadata.labels }}', KEYS[:2]),
        ("{{ range $k, $v := .metadata.labels }}{{ $k }}{{ end }}", KEYS[:2]),
        ("{{ $m := 1 }}{{ if .x }}{{ $m = .metadata.labels }}{{ end }}{{ $m.a }}", KEYS[:2]),
        ("{{ .metadata | toJson }}", KEYS),
        ("{{ toJson .clusters }}", KEYS),
        ('{{ define "t" }}{{ .name }}{{ end }}{{ template "t" . }}', KEYS),
        ("{{ if }}", KEYS),
    ],
)
def test_go_templates(text, expected):
    assert read(appset("s", {"clusters": {}}, app=text)) == expected


def test_legacy_tags():
    text = "{{ metadata.labels.b.c/d }}-{{metadata.annotations.a}}"
    assert read(appset("s", {"clusters": {}}, app=text, goTemplate=False)) == [DOTTED, ANNOTATION]


def test_selectors_and_merge_keys():
    after = {"clusters": {}, "selector": {"matchLabels": {"metadata.annotations.a": "x"}}}
    merge = {"mergeKeys": ["metadata.labels.b.c/d"], "generators": [selecting(a="x"), after]}
    assert read(appset("s", {"merge": merge})) == [LABEL, DOTTED, ANNOTATION]


def test_a_set_without_a_cluster_generator_reads_no_cluster():
    assert read(appset("s", {"list": {"elements": []}}, app="{{ toJson . }}")) == []
