import base64
import hmac
import time

import pytest
from pydantic import ValidationError
from starlette.requests import HTTPConnection

from adapters.web.origins import check_origin
from adapters.web.settings import BrowserSettings
from adapters.web.webrtc.ice import ice_servers, worth_trying
from gateway.channel import Refused


def admits(origin, **settings):
    headers = [(b"host", b"gateway.test:8700"), *([(b"origin", origin.encode())] if origin is not None else [])]
    try:
        check_origin(HTTPConnection({"type": "http", "headers": headers}), BrowserSettings(**settings))
    except Refused:
        return False
    return True


def test_only_listed_sites_the_gateways_own_pages_and_other_programs_are_admitted():
    settings = {"allowed_origins": "HTTPS://Shop.test:443/, https://*.lamps.test", "public_url": "https://a.test/line"}
    good = [None, "https://gateway.test:8700", "https://a.test", "https://shop.test", "https://a.b.lamps.test"]
    bad = ["", "null", "http://shop.test", "https://shop.test:8443", "https://shop.test.evil.test"]
    bad += ["https://lamps.test", "https://evillamps.test", "http://gateway.test:8701"]
    assert [origin for origin in (*good, *bad) if admits(origin, **settings)] == good
    assert admits("https://any.test", allowed_origins="*")
    assert not admits("https://any.test")


@pytest.mark.parametrize(
    "settings",
    [
        {"allowed_origins": "shop.test"},
        {"allowed_origins": "https://shop.test/help"},
        {"allowed_origins": "https://*shop.test"},
        {"stun_url": "relay.test:3478"},
        {"turn_url": "turns:relay.test?transport=udp", "turn_secret": "s"},
        {"webrtc_addresses": "eth0"},
    ],
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        BrowserSettings(**settings)


def test_a_relays_secret_becomes_a_login_that_expires():
    assert ice_servers(BrowserSettings()) == []
    [relay] = ice_servers(BrowserSettings(turn_url="turn:relay.test", turn_secret="secret"))
    assert time.time() < int(relay["username"].partition(":")[0]) < time.time() + 86_400
    assert base64.b64decode(relay["credential"]) == hmac.digest(b"secret", relay["username"].encode(), "sha1")


def test_no_candidate_inside_the_network_is_tried():
    """Only the decision is made here: nothing is sent."""

    def tried(address, port=50000, **settings):
        return bool(worth_trying(f"candidate:1 1 udp 1 {address} {port} typ host", BrowserSettings(**settings)))

    behind_nat = {"stun_url": "stun:relay.test"}
    inside = ["127.0.0.1", "10.0.0.1", "169.254.0.1", "224.0.0.251", "::1", "::ffff:10.0.0.1", "a.local", ""]
    assert not any(tried(address, **behind_nat) for address in inside)
    assert tried("93.184.216.34", **behind_nat)
    assert not tried("93.184.216.34", 53, **behind_nat)
    assert not tried("93.184.216.34")
