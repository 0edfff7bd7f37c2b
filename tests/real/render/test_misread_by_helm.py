"""What real Helm makes of parameters and of large numbers, against what we say of them."""

import base64
import json

from support.rendering import addon, chart, fleet

ECHO = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {values: {{ toJson .Values | b64enc }}}
"""
NUMBERS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web, generation: {{ .Values.bare }}}
data:
  quoted: {{ quote .Values.quoted }}
  flag: --limit={{ .Values.flag }}
  sound: "{{ .Values.cast | int }} {{ .Values.small }} {{ .Values.text }}"
---
apiVersion: v1
kind: Secret
metadata: {name: web}
data: {account: {{ .Values.account | toString | b64enc }}}
"""


def test_values_prints_what_helm_gives_the_chart(infra):
    given = {
        "replicas": "1",
        "a.on": "TRUE",
        "a.zero": "007",
        "a.ratio": "1.5",
        "a.minus": "-3",
        r"a.dotted\.key": "x,y",
        "hosts[1].name": "b",
        "ports": "{80,web}",
    }
    parameters = [{"name": "forced", "value": "2", "forceString": True}]
    parameters += [{"name": name, "value": value} for name, value in given.items()]
    values = {"replicas": 5, "a": {"kept": 1}, "hosts": [{"name": "a"}, {"port": 1}]}
    web = addon("web", values=values, helm={"parameters": parameters})
    infra.plan(chart("web", ECHO) | fleet({"web": addon("web")}), fleet({"web": web}))
    plan = infra.run("plan", "--base", "main", "--manifests", "-o", "json").ok().json()
    [field] = plan["chartObjects"][0]["fields"]
    ours = infra.run("values", "web", "eu", "-o", "json").ok().json()
    assert ours == json.loads(base64.b64decode(field["after"]))


def test_a_number_that_is_printed_with_an_exponent_gets_a_warning(infra):
    values = {"quoted": 8388608, "flag": 1000000, "account": 123456789012}
    values |= {"bare": 2000000, "cast": 3000000, "small": 999999, "text": "4000000"}
    after = fleet({"web": addon("web", values=values)})
    plan = infra.plan(chart("web", NUMBERS) | fleet(), after, "--manifests", "-o", "json")
    warned = {w["path"] for w in plan.ok().json()["warnings"] if w["code"] == "exponent"}
    assert warned == {f"addons.web.values.{key}" for key in ("quoted", "flag", "account")}
