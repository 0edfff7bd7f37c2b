"""The warning for a misspelt Helm value, with real Helm."""

import json

from support.rendering import addon, chart, fleet, hand_written

TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  random: {{ randAlphaNum 8 | quote }}
  image: {{ .Values.image.name }}:{{ .Values.image.tag }}
  replicas: {{ .Values.server.replicas | quote }}
  computed: {{ get .Values (print "ext" "ra") | quote }}
  {{- if .Values.server.enabled }}
  later: {{ .Values.undocumented }}
  labels: {{ toJson .Values.server.labels | quote }}
  {{- end }}
"""
DEFAULTS = {
    "image": {"name": "web", "tag": "1"},
    "server": {"replicas": 1, "enabled": False, "labels": {"app": "web"}},
    "podAnnotations": {},
}
NEEDS = [{"name": "cache", "version": "1.0.0", "alias": "redis", "condition": "redis.enabled"}]
FILES = chart("web", TEMPLATE, DEFAULTS, dependencies=NEEDS) | {
    f"web/charts/{name}": content for name, content in chart("cache", "", {"size": 1}).items()
}


def warnings_of(infra, files):
    result = infra.plan(FILES | fleet(), files, "--manifests", "-o", "json").ok()
    found = (w for w in json.loads(result.stdout)["warnings"] if w["code"] == "unused-value")
    return {w["cause"].split()[5].rstrip(","): (w["file"], w["fix"]) for w in found}


def test_misspelt_keys_are_found_wherever_they_are_given(infra):
    own = addon("web", valuesFiles=["web.yaml"], values={"replicas": 3, "extra": "used"})
    helm = {"values": "redis: {szie: 2}", "parameters": [{"name": "imgae.tag", "value": "2"}]}
    files = fleet({"web": own}, [hand_written("other", {"path": "web", "helm": helm})])
    assert warnings_of(infra, files | {"web.yaml": {"image": {"tga": "2"}}}) == {
        "image.tga": ("web.yaml", 'did you mean "tag"?'),
        "replicas": ("fleet.yaml", "did you mean server.replicas?"),
        "redis.szie": ("fleet.yaml", 'did you mean "size"?'),
        "imgae": ("fleet.yaml", 'did you mean "image"?'),
    }


def test_sound_keys_that_the_defaults_lack_are_quiet(infra):
    values = {
        "extra": "read by a computed name",
        "undocumented": "read by a part that is off",
        "server": {"labels": {"team": "in a map that is printed whole"}},
        "podAnnotations": {"a": "in an empty map"},
        "redis": {"enabled": False, "size": 2},
        "global": {"domain": "for any chart"},
        "image": {"tag": "${{ values.release }}"},
    }
    own = addon("web", valuesFiles=["web.yaml"], values=values)
    assert warnings_of(infra, fleet({"web": own}) | {"web.yaml": {"release": "2"}}) == {}
