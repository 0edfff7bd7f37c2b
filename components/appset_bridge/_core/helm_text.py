"""Keep the text of Helm values off the lengths at which Helm 4.2 loses it.

Helm 4.2 drops a values file's last line if that has no newline and fills its read buffer exactly.
Argo CD writes `helm.values` to a file as it is, and our JSON is one line, so all of it would go.
"""

_BUFFER_BYTES = 4096


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def fills_buffer(line_bytes: int) -> bool:
    return line_bytes > 0 and line_bytes % _BUFFER_BYTES == 0


def loses_last_line(text: str) -> bool:
    return fills_buffer(byte_length(text.rpartition("\n")[2]))


def padded(text: str) -> str:
    """The text, one character longer if Helm would lose its last line.

    A single line gets a space, since an entry's text holds no newline. Other text gets a newline,
    since a space could become part of a block scalar.
    """
    if not loses_last_line(text):
        return text
    return text + ("\n" if "\n" in text else " ")
