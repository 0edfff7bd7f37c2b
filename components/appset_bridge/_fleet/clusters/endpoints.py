"""Tell from an API server's address what Argo CD will find there."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

# GKE's DNS endpoint and Connect gateway.
_PUBLIC_CERTIFICATE = re.compile(r".*\.gke\.goog|([\w-]+-)?connectgateway\.googleapis\.com")
# EKS, AKS, DigitalOcean, Linode, Scaleway and OVH.
_OWN_CERTIFICATE = re.compile(
    r".*\.(eks\.amazonaws\.com(\.cn)?|eks-cluster\.[\w-]+\.api\.aws|azmk8s\.io"
    r"|k8s\.ondigitalocean\.com|linodelke\.net|k8s\.[\w-]+\.scw\.cloud|k8s\.ovh\.net)"
)


def host_of(server: str) -> str:
    try:
        return (urlsplit(server).hostname or "").rstrip(".")
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    if address := _address(host):
        return address.is_loopback or address.is_unspecified
    return host.rpartition(".")[2] == "localhost"


def has_public_certificate(host: str) -> bool:
    """Whether a public authority signs the certificate there, and not the cluster's own."""
    return _PUBLIC_CERTIFICATE.fullmatch(host) is not None


def has_own_certificate(host: str) -> bool:
    """Whether only the cluster's own authority vouches for the certificate there."""
    return _OWN_CERTIFICATE.fullmatch(host) is not None or _address(host) is not None


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
