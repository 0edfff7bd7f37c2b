"""TLS settings that trust what Go's programs, such as kubectl and Terraform, would trust."""

import ssl
import tempfile


class NotPem(ValueError):
    """A certificate or key is not valid PEM. The message says which, and does not quote it."""


def tls_context(authority: str = "", login: str = "", *, verify: bool = True) -> ssl.SSLContext:
    """A TLS context from PEM texts. ``login`` holds a client certificate and its key.

    With no ``authority``, those of the system are trusted.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # as in Go, any given certificate anchors
    try:
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif authority:
            context.load_verify_locations(cadata=authority)
        else:
            context.load_default_certs()
    except (ssl.SSLError, TypeError, ValueError):
        raise NotPem("the certificate authority is not a PEM certificate") from None
    if login:
        with tempfile.NamedTemporaryFile() as file:  # ssl reads a key only from a file
            file.write(login.encode(errors="replace"))
            file.flush()
            try:
                context.load_cert_chain(file.name, password="")
            except ssl.SSLError:
                raise NotPem("the client certificate and key are not a PEM pair") from None
    return context
