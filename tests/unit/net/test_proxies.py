"""Which servers are reached through the environment's proxy. No connection is made."""

import pytest
import urllib3

from appset_bridge._net import http


@pytest.mark.parametrize(
    ("address", "is_proxied"),
    [
        pytest.param("https://api.example.test", True, id="elsewhere"),
        pytest.param("http://api.example.test", False, id="another scheme"),
        pytest.param("https://hub.internal.test:6443", False, id="a listed domain"),
        pytest.param("https://192.0.2.7", False, id="a listed range"),
        pytest.param("https://127.0.0.1:6443", False, id="loopback"),
    ],
)
def test_the_environments_proxy(monkeypatch, address, is_proxied):
    for name in ("http_proxy", "HTTP_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", "me:p%40ss@proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", ".internal.test,192.0.2.0/24")
    pool = http.connections(http.parse_url(address, "https", "http"), 1)
    assert isinstance(pool, urllib3.ProxyManager) == is_proxied
    if is_proxied:
        assert pool.proxy_headers == urllib3.make_headers(proxy_basic_auth="me:p@ss")
