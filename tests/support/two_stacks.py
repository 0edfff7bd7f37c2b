"""A project with the stacks staging and prod, for the commands that answer across stacks."""

from support.states import raw_state

FLEET = """\
vars:
  env: {type: string, description: The environment}
  replicas: {type: integer, default: 1}
  domain: {type: string, default: "${{ stack }}.example.com"}
  tracing: {type: boolean, default: false}
  dnsVersion: {type: string, default: "1.0.0"}
sources:
  eks: {terraform: "${{ vars.env }}.tfstate"}
clusters:
  - forEach: ${{ sources.eks.outputs.clusters }}
    name: ${{ each.key }}
    server: https://${{ each.key }}.test
    config: {bearerToken: "${{ sources.eks.outputs.token }}"}
    labels: {env: "${{ vars.env }}", ring: "${{ each.value.ring }}"}
    info: {vpc: "${{ each.value.vpc }}"}
freeze:
  - {clusters: ["*-2"], addons: [dns], reason: INC-7}
addons:
  dns:
    chart: {repo: https://charts.test, name: dns, version: "${{ vars.dnsVersion }}"}
    rollout:
      waves: [{name: canary, select: ring=canary}, {name: rest}]
    values:
      owner: ${{ cluster.name }}
      replicas: ${{ vars.replicas }}
      vpc: ${{ cluster.info.vpc }}
      role: ${{ sources.eks.outputs.roles[cluster.name] }}
      domain: ${{ vars.domain }}
    overrides:
      - {clusters: [prod-2], version: 0.9.0, values: {replicas: 9}}
      - {values: {host: "www.${{ values.domain }}"}, select: ring=canary}
  mon:
    chart: {repo: https://charts.test, name: mon, version: 2.0.0}
    valuesFiles: [mon.yaml.j2]
    secrets:
      login: {password: "${{ secrets.password }}"}
  waf:
    chart: {repo: https://charts.test, name: waf, version: 3.0.0}
    select: env=prod
    exclude: [prod-2]
  same:
    chart: {repo: https://charts.test, name: same, version: 1.0.0}
    values: {a: 1}
"""
MON = """\
retention: 30d
{% if vars.tracing %}
tracing: {enabled: true}
{% endif %}
url: https://mon.{{ vars.domain }}
"""


def state(env, count):
    names = [f"{env}-{number}" for number in range(1, count + 1)]
    outputs = {
        "clusters": {
            name: {
                "ring": "canary" if name.endswith("1") else "main",
                "vpc": f"vpc-{number}{env[0]}",
            }
            for number, name in enumerate(names)
        },
        "roles": {name: f"arn:{number}{env[0]}" for number, name in enumerate(names)},
        "token": f"CANARY-token-{env}",
        "idle": "x",
    }
    return raw_state(outputs, sensitive=["token"])


def stack_file(variables, password="CANARY-password"):
    return {"config": {"demo:vars": variables, "demo:secrets": {"password": password}}}


FILES = {
    "Pulumi.yaml": "name: demo\nruntime: python\n",
    "Pulumi.staging.yaml": stack_file({"env": "staging", "dnsVersion": "1.1.0"}, "CANARY-other"),
    "Pulumi.prod.yaml": stack_file({"env": "prod", "replicas": 3, "tracing": True}),
    "staging.tfstate": state("staging", 2),
    "prod.tfstate": state("prod", 3),
    "fleet.yaml": FLEET,
    "mon.yaml.j2": MON,
}


def line_of(text):
    """The place of the line of ``FLEET`` that holds the text."""
    [number] = [n for n, line in enumerate(FLEET.splitlines(), 1) if text in line]
    return f"fleet.yaml:{number}"


def with_addons(addons, stacks, clusters=("one", "two"), **more):
    """A project of only these add-ons. ``stacks`` gives each stack's vars."""
    listed = [
        {"name": name, "server": f"https://c{n}.test", "config": {"bearerToken": "t"}}
        | {"labels": {"n": str(n)}}
        for n, name in enumerate(clusters)
    ]
    chart = {"repo": "https://charts.test", "name": "c", "version": "1.0.0"}
    addons = {name: {"chart": chart} | addon for name, addon in addons.items()}
    return {
        "Pulumi.yaml": FILES["Pulumi.yaml"],
        "fleet.yaml": {"clusters": listed, "addons": addons, **more},
        **{f"Pulumi.{name}.yaml": stack_file(given) for name, given in stacks.items()},
    }
