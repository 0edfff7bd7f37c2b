"""Read a state from the http backend, which GitLab's managed state also uses."""

import os
from urllib.parse import SplitResult, unquote, urlsplit

from appset_bridge._net.http import basic_login
from appset_bridge._sources.access import Access
from appset_bridge._sources.place import Place, bad_settings, check_no_workspace, missing
from appset_bridge._sources.urls import is_well_formed, without_credentials
from appset_bridge._sources.web import Site, tls_context

_PEM_SETTINGS = ("client_ca_certificate_pem", "client_certificate_pem", "client_private_key_pem")
SETTINGS = ("username", "password", "headers", "skip_cert_verification", *_PEM_SETTINGS)

_ACCESS = "set TF_HTTP_USERNAME and TF_HTTP_PASSWORD; for GitLab the password is an access token"


def describe(place: Place) -> str:
    return without_credentials(_address(place))


def read(place: Place, access: Access) -> bytes:
    check_no_workspace(place, "remove it: this backend has one address for each state")
    if not is_well_formed(_address(place)):
        raise bad_settings("is not a well-formed URL", "percent-encode special characters in it")
    url = urlsplit(_address(place))
    headers = {name: str(value) for name, value in place.block("headers").items()}
    pems = [place.text(name, f"TF_HTTP_{name.upper()}") for name in _PEM_SETTINGS]
    verify = not place.flag("skip_cert_verification")
    tls = None
    if url.scheme == "https":
        tls = access.once(("tls", *pems, verify), lambda: tls_context(*pems, verify=verify))
    site = Site(_ACCESS, _login(place, url) | headers, tls, "TF_HTTP_CLIENT_CA_CERTIFICATE_PEM")
    if content := site.request(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()):
        return content
    raise missing(": the server has no content for it")


def _address(place: Place) -> str:
    return place.required("address", "TF_HTTP_ADDRESS")


def _login(place: Place, url: SplitResult) -> dict[str, str]:
    if url.username and not place.text("username"):
        return basic_login(unquote(url.username), unquote(url.password or ""))
    if user := place.text("username", "TF_HTTP_USERNAME"):
        return basic_login(user, place.text("password", "TF_HTTP_PASSWORD"))
    api, token = os.environ.get("CI_API_V4_URL"), os.environ.get("CI_JOB_TOKEN")
    if api and token and url.geturl().startswith(f"{api}/projects/"):  # a job's own GitLab
        return basic_login("gitlab-ci-token", token)
    return {}
