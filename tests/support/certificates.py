"""PEM blocks that are well-formed, for logins that nothing connects with."""

import base64


def pem(kind="CERTIFICATE", content=b"made up"):
    der = b"\x30\x82" + len(content).to_bytes(2) + content
    return f"-----BEGIN {kind}-----\n{base64.encodebytes(der).decode()}-----END {kind}-----\n"


def pem_in_base64(kind="CERTIFICATE", content=b"made up"):
    return base64.b64encode(pem(kind, content).encode()).decode()
