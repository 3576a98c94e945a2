"""The ways of a company's network: a proxy, and certificates of its own."""

import asyncio
import hashlib
import os
import ssl
import subprocess

import pytest
from yarl import URL

from benchseal.base.download import DownloadError, download, trusted_certificates
from benchseal.gateway.providers import network
from benchseal.model import Pin
from support.provider import StandIn


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in [name for name in os.environ if name.upper().endswith(("_PROXY", "_CA_BUNDLE"))]:
        monkeypatch.delenv(name)
    forget()
    yield
    forget()


def forget():
    network._proxy.cache_clear()
    trusted_certificates.cache_clear()


def get(url):
    async def go():
        outside = network.Network(10, 1)
        try:
            return await outside.exchange("GET", URL(url), {}, b"", "")
        finally:
            await outside.close()

    return asyncio.run(go())


@pytest.mark.parametrize("start", ["", "http://", "me:secret@"])
def test_a_proxy_needs_no_scheme(monkeypatch, start):
    with StandIn() as proxy:
        tunnels = []
        monkeypatch.setattr(proxy.RequestHandlerClass, "do_CONNECT", lambda self: refuse(self, tunnels), raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"{start}localhost:{proxy.server_port}")
        get(f"https://127.0.0.2:{proxy.server_port}/")
    assert tunnels == [(f"127.0.0.2:{proxy.server_port}", "@" in start)]


def refuse(handler, tunnels):
    tunnels.append((handler.path, "Proxy-Authorization" in handler.headers))
    handler.send_error(403)


def test_calls_and_downloads_trust_requests_ca_bundle(tmp_path, monkeypatch, own_cache):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=ours -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), StandIn(lambda seen: b"hello")
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    pin = Pin(url=server.url.replace("http:", "https:"), size=5, sha256=hashlib.sha256(b"hello").hexdigest())
    with server:
        assert "REQUESTS_CA_BUNDLE can name" in get(pin.url).cause
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(key))
        forget()
        assert f"names {key}" in get(pin.url).cause
        with pytest.raises(DownloadError, match="REQUESTS_CA_BUNDLE names"):
            download(pin, tmp_path / "file")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert get(pin.url).content == b"hello"
        download(pin, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"hello"
