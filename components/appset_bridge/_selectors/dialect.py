"""Which keys and values a selector may hold, which depends on where the selector is used."""

from dataclasses import dataclass

from appset_bridge._core.names import CLUSTER_NAME_LABEL, label_key_fault, label_value_fault


@dataclass(frozen=True, slots=True)
class Dialect:
    parameters: bool = False  # a post-selector: any value is legal
    templates: bool = False  # a key or value may hold {{ }} from a matrix's first child
    templated_lists: bool = False  # and so may a valuesString

    def is_template(self, text: str) -> bool:
        return self.templates and "{{" in text

    def key_fault(self, key: str) -> str | None:
        fault = None if self.is_template(key) else label_key_fault(key)
        return fault and f'the key "{shortened(key)}" {fault}'

    def value_fault(self, key: str, value: str) -> str | None:
        if self.parameters or self.is_template(value):
            return None
        # A cluster's real name may be an ARN or a URL.
        if key == CLUSTER_NAME_LABEL and not any(mark in value for mark in (",", "*", "!", "{{")):
            return None
        fault = label_value_fault(value)
        return fault and f'the value "{shortened(value)}" {fault}'


LABELS = Dialect()


def shortened(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."
