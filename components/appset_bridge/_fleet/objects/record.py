"""What a fleet has deployed, and from which states, which the guard compares with.

Stored format. The ledger has it as it is at each moment. The ConfigMap that is called the record
has it as the last successful run left it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.owner import Owner
from appset_bridge._expr.usage import sources_in
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.filled import filled_keys, input_states
from appset_bridge._fleet.source_use import FilledValues, packed, unpacked
from appset_bridge._terraform.history import Stamp

RECORD_LABEL = "appset-bridge/record"
LEDGER_KEY = "ledger"  # in the ConfigMap of a fleet that has one


def record_name(urn: str) -> str:
    """The name of the record's ConfigMap, and of the field manager for discovered clusters."""
    owner = Owner.of(urn)
    readable = names.name_in_objects(f"{owner.project}-{owner.stack}")
    return f"appset-bridge-{readable}-{names.short_hash(urn)}"


def ledger_name(record: str) -> str:
    return f"{record}-ledger"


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
    objects: Sequence[ObjectKey]
    labelled: Sequence[str]  # the Secrets of discovered clusters
    secrets: Mapping[str, Sequence[str]]  # CLUSTER/NAMESPACE/NAME: the Applications that use it
    states: Mapping[str, Stamp]
    # The destination Secrets that stay on their cluster with preserved workloads. None in a
    # record of format 1, whose resources Pulumi would still delete by itself.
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
        states = {key: state.stamp for key, state in bundle.states.items()}
        filled = FilledValues.of(sources) if sources else None
        if sources and sources.unread and filled:
            filled = filled.keeping_unread(earlier.filled if earlier else None, sources)
            stamps = earlier.states.items() if earlier else ()
            states |= {k: stamp for k, stamp in stamps if sources.is_unread(*k.split("/", 1))}
        return cls(
            objects=sorted(bundle.objects),
            labelled=sorted(c.secret_name for c in bundle.clusters.values() if c.discovered),
            secrets={key: users for key, users in sorted(secrets.items()) if users},
            states=dict(sorted(states.items())),
            retained=sorted(retained_secrets(bundle)),
            filled=filled,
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
                objects=list(map(ObjectKey, data["objects"])),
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

    def joined_with(self, earlier: Record) -> Record:
        """What to guard while a run is on its way from the earlier record to this one."""
        filled = self.filled or earlier.filled
        inputs = {**(earlier.inputs or {}), **(self.inputs or {})}
        return Record(
            objects=sorted({*self.objects, *earlier.objects}),
            labelled=sorted({*self.labelled, *earlier.labelled}),
            secrets=_joined(self.secrets, earlier.secrets),
            states={**earlier.states, **self.states},
            retained=sorted({*(self.retained or ()), *(earlier.retained or ())}),
            filled=filled.joined_with(earlier.filled) if filled and earlier.filled else filled,
            inputs=inputs | {name: True for name, was in (earlier.inputs or {}).items() if was},
            filled_keys=_joined(self.filled_keys, earlier.filled_keys),
        )

    def data(self) -> dict[str, str]:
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
        return {key: to_json(value) for key, value in data.items()}

    def manifest(self, name: str, namespace: str, fleet: str) -> Manifest:
        labels = {RECORD_LABEL: "true", names.FLEET_LABEL: fleet}
        return {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name, "namespace": namespace, "labels": labels},
            "data": self.data() | {LEDGER_KEY: to_json(ledger_name(name))},
        }


def _joined(
    one: Mapping[str, Sequence[str]], other: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    return {key: sorted({*one.get(key, ()), *other.get(key, ())}) for key in sorted({*one, *other})}
