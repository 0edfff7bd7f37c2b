"""Hand-written sets that ask for a parameter which a cluster lacks."""

import pytest

from support.fleets import appset, cluster

ZONED = cluster("a") | {"annotations": {"zone": "z1"}}
LACKING = cluster("b")
LOOK_UP = 'index .metadata.annotations "zone"'
GENERATOR = {
    "clusters": {"selector": {"matchLabels": {"argocd.argoproj.io/secret-type": "cluster"}}}
}


def fleet(text, *clusters, go=True, value=None, **keys):
    generator = {"clusters": GENERATOR["clusters"] | ({"values": {"z": value}} if value else {})}
    dot = "." * go
    destination = {"server": f"{{{{{dot}server}}}}", "namespace": "dns"}
    manifest = appset("dns", generator, app=f"dns-{{{{{dot}name}}}}", destination=destination)
    manifest["spec"] |= {"goTemplate": go, **keys.pop("spec", {})}
    manifest["spec"]["template"]["spec"]["source"]["helm"] = {"values": f"zone: {text}"}
    return {"clusters": list(clusters), "applicationSets": [manifest], **keys}


GAPS = {
    "a field": ("{{ .metadata.annotations.zone }}", {}, "the text <no value>"),
    "missingkey=zero": (
        "{{ .metadata.annotations.zone }}",
        {"spec": {"goTemplateOptions": ["missingkey=zero"]}},
        "empty text",
    ),
    "index": (
        f"{{{{ {LOOK_UP} }}}}",
        {"spec": {"goTemplateOptions": ["missingkey=error"]}},
        "empty",
    ),
    "quoted": (f"{{{{ {LOOK_UP} | upper | quote }}}}", {}, "empty text"),
    "in printf": (f'{{{{ printf "%s.test" ({LOOK_UP}) }}}}', {}, "empty text"),
    "in a branch": (f"{{{{ if .name }}}}{{{{ {LOOK_UP} }}}}{{{{ end }}}}", {}, "empty text"),
    "through values": ("{{ .values.z }}", {"value": f"{{{{ {LOOK_UP} }}}}"}, "empty text"),
    "<no value> through values": (
        "{{ .values.z }}",
        {"value": "{{ .metadata.annotations.zone }}"},
        "<no value>",
    ),
    "a tag": ("{{metadata.annotations.zone}}", {"go": False}, "the tag itself"),
    "a tag through values": (
        "{{values.z}}",
        {"go": False, "value": "{{metadata.annotations.zone}}"},
        "the tag itself",
    ),
}


@pytest.mark.parametrize(("text", "options", "rendered"), GAPS.values(), ids=GAPS)
def test_a_new_gap_stops_and_an_old_one_warns(workspace, text, options, rendered):
    sound, lacking = fleet(text, ZONED, **options), fleet(text, ZONED, LACKING, **options)
    workspace.write(sound)
    assert workspace.run("apps").ok().stderr == ""
    done = workspace.plan(sound, lacking)
    assert done.code == 3 and "allowEmpty: [Application/dns-b]" in done.stdout
    assert "warning[unfilled]" in (said := workspace.run("apps").ok().stderr)
    assert rendered in said and "into dns-b (cluster b)" in said
    workspace.write(lacking | {"allowEmpty": ["Application/dns-*"]})
    workspace.run("plan", "--base", "main").ok()
    assert "warning[unfilled]" in workspace.plan(lacking, lacking).ok().stdout


SOUND = {
    "a default": (f'{{{{ {LOOK_UP} | default "z" | quote }}}}', {}),
    "a default in front": (f'{{{{ default "z" ({LOOK_UP}) }}}}', {}),
    "or": ('{{ or .metadata.annotations.zone "z" }}', {}),
    "a condition": (f"{{{{ if {LOOK_UP} }}}}{{{{ {LOOK_UP} }}}}{{{{ end }}}}", {}),
    "with": (f"{{{{ with {LOOK_UP} }}}}{{{{ . }}}}{{{{ end }}}}", {}),
    "a value with a default": ('{{ .values.z | default "z" }}', {"value": f"{{{{ {LOOK_UP} }}}}"}),
    "a parameter that is empty by right": ("'{{ .project }}'", {}),
    "Prometheus's own": ("'{{ $labels.pod }} {{ .Release.Name }} {{ end }}'", {"go": False}),
}


@pytest.mark.parametrize(("text", "options"), SOUND.values(), ids=SOUND)
def test_a_look_up_that_expects_nothing_is_quiet(workspace, text, options):
    done = workspace.plan({"clusters": []}, fleet(text, ZONED, LACKING, **options))
    assert "warning" not in done.ok().output


def test_an_annotation_that_is_taken_away(workspace):
    text = f"{{{{ {LOOK_UP} }}}}"
    done = workspace.plan(fleet(text, ZONED), fleet(text, ZONED | {"annotations": {"other": "o"}}))
    assert done.code == 3 and 'there is no "metadata.annotations.zone"' in done.stdout


def test_a_tag_that_may_be_the_charts_own_only_warns(workspace):
    done = workspace.plan({"clusters": []}, fleet("'{{pod}}'", ZONED, go=False))
    assert "warning[unfilled]" in done.ok().stdout


def test_go_syntax_without_go_template(workspace):
    done = workspace.plan({"clusters": []}, fleet("{{ .name }}", ZONED, go=False))
    assert done.code == 3 and "set goTemplate: true" in done.stdout
