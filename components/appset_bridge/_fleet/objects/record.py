"""A fleet's record on the hub: what it deployed last, and from which states.

Stored format. It is one ConfigMap, so that a new serial touches no cluster Secret.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._expr.usage import sources_in
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.filled import filled_keys, input_states
from appset_bridge._fleet.source_use import FilledValues, packed, unpacked
from appset_bridge._terraform.history import Stamp

RECORD_LABEL = "appset-bridge/record"


@dataclass(frozen=True, slots=True)
class Owner:
    project: str
    stack: str
    resource: str

    @classmethod
    def of(cls, urn: str) -> Owner:
        stack, project, _, resource = [*urn.removeprefix("urn:pulumi:").split("::", 3), "", "", ""][
            :4
        ]
        return cls(project, stack, resource)

    def same_stack(self, other: Owner) -> bool:
        return (self.project, self.stack) == (other.project, other.stack)

    def __str__(self) -> str:
        return f'"{self.resource}" in stack {self.project}/{self.stack}'


def record_name(urn: str) -> str:
    """The name of the record's ConfigMap, and of the field manager for discovered clusters."""
    owner = Owner.of(urn)
    readable = names.name_in_objects(f"{owner.project}-{owner.stack}")
    return f"appset-bridge-{readable}-{names.short_hash(urn)}"


def key_secret_name(record: str) -> str:
    return f"{record}-key"


def retained_secrets(bundle: Bundle) -> set[str]:
    """The destination Secrets of workloads that stay when their Application is deleted."""
    return {
        secret.key
        for release in bundle.releases()
        for secret in release.secrets
        if release.entry.preserve
    }


@dataclass(frozen=True, slots=True)
class Record:
    objects: Sequence[str]  # as KIND/NAME
    labelled: Sequence[str]  # the Secrets of discovered clusters
    secrets: Mapping[str, Sequence[str]]  # CLUSTER/NAMESPACE/NAME: the Applications that use it
    states: Mapping[str, Stamp]
    # The destination Secrets that Pulumi leaves on their cluster when it drops them. None in a
    # record of version 0.1, whose resources Pulumi would still delete by itself.
    retained: Sequence[str] | None = ()
    filled: FilledValues | None = None  # None without sources, and in a record of version 0.1
    # By the name of a var, secret, values file, source value or Output: whether it is filled.
    inputs: Mapping[str, bool] | None = None  # None in a record of version 0.1 or 0.2
    filled_keys: Mapping[str, Sequence[str]] = field(default_factory=dict)  # keyed like `secrets`

    @classmethod
    def of(cls, bundle: Bundle, earlier: Record | None = None) -> Record:
        """``earlier`` tells what was filled in the parts that are held."""
        sources = sources_in(bundle.scope)
        written = {key: users for key, (_, users) in bundle.destination_secrets.items()}
        secrets = {**written, **bundle.held_secrets}
        keys = {key: filled_keys(secret) for key, (secret, _) in bundle.destination_secrets.items()}
        kept = earlier.filled_keys if earlier else {}
        keys |= {key: [*kept[key]] for key in bundle.held_secrets if key in kept}
        return cls(
            objects=sorted(bundle.objects),
            labelled=sorted(c.secret_name for c in bundle.clusters.values() if c.discovered),
            secrets={key: users for key, users in sorted(secrets.items()) if users},
            states={key: state.stamp for key, state in sorted(bundle.states.items())},
            retained=sorted(retained_secrets(bundle)),
            filled=FilledValues.of(sources) if sources else None,
            inputs=input_states(bundle, earlier.inputs if earlier else None),
            filled_keys=keys,
        )

    @classmethod
    def read(cls, config_map: Manifest) -> Record:
        """Parse the record's ConfigMap. Raises ``ValueError`` if it is damaged."""
        try:
            data = {key: json.loads(text) for key, text in config_map["data"].items()}
            states = {k: Stamp(s["lineage"], int(s["serial"])) for k, s in data["states"].items()}
            return cls(
                objects=list(data["objects"]),
                labelled=list(data["labelled"]),
                secrets=dict(data["secrets"]),
                states=states,
                retained=list(data["retained"]) if "retained" in data else None,
                filled=FilledValues.decoded(data["filled"]) if "filled" in data else None,
                inputs=dict(unpacked(data["inputs"])) if "inputs" in data else None,
                filled_keys=dict(unpacked(data["filledKeys"])) if "filledKeys" in data else {},
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError("the record is damaged") from error

    def manifest(self, name: str, namespace: str, fleet: str) -> Manifest:
        states = {k: {"lineage": s.lineage, "serial": s.serial} for k, s in self.states.items()}
        data = {
            "objects": self.objects,
            "labelled": self.labelled,
            "secrets": self.secrets,
            "states": states,
            "retained": self.retained,
            **({"filled": self.filled.encoded()} if self.filled else {}),
            **({} if self.inputs is None else {"inputs": packed(self.inputs)}),
            **({"filledKeys": packed(self.filled_keys)} if self.filled_keys else {}),
        }
        labels = {RECORD_LABEL: "true", names.FLEET_LABEL: fleet}
        return {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name, "namespace": namespace, "labels": labels},
            "data": {key: to_json(value) for key, value in data.items()},
        }
