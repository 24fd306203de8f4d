import pytest
from pydantic import ValidationError

from tabwitness.policy.sites import level_of, site_of
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.sites import SiteLevels

NONE = SiteLevels()


@pytest.mark.parametrize(
    ("site", "covers", "leaves"),
    [
        ("Example.com", "https://www.EXAMPLE.com./a", "https://notexample.com/"),
        ("https://example.com/", "http://example.com:81/", "https://example.com.evil.org/"),
        ("*.example.com", "https://a.b.example.com/", "https://example.com@evil.org/"),
        ("example.com", "https://example.com\\@evil.org/", "https://evil.org\\@example.com/"),
        ("shop.example.com", "https://shop.example.com/", "https://example.com/"),
        ("bücher.de", "https://xn--bcher-kva.de/", "https://bucher.de/"),
        ("127.0.0.1", "http://0x7f.1:9/", "http://localhost/"),
        ("localhost:3000", "http://localhost:3000/", "http://localhost:3001/"),
        ("::1", "http://[0:0::1]:8/", "http://[::2]/"),
        ("github.io", "https://github.io/", "https://someone.github.io/"),
    ],
)
def test_sites_match_as_people_type_them(site, covers, leaves):
    levels = SiteLevels(allow=[site])
    assert level_of(web_address(covers), levels, NONE, []) == "allow"
    assert level_of(web_address(leaves), levels, NONE, []) == "ask"


def test_a_configured_block_always_wins():
    address, looser = web_address("https://shop.example.com/"), ["shop.example.com"]
    configured = SiteLevels(block=["example.com"], trust=looser)
    assert level_of(address, configured, SiteLevels(trust=looser), ["example.com"]) == "block"


def test_the_closest_entry_decides():
    levels = SiteLevels(trust=["example.com"], ask=["bank.example.com"])
    assert level_of(web_address("https://bank.example.com/"), levels, NONE, []) == "ask"


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://a.shop.co.uk/", "shop.co.uk"),
        ("https://me.github.io/", "me.github.io"),
        ("http://10.0.0.1/", "10.0.0.1:80"),
    ],
)
def test_an_answer_covers_one_registered_domain_or_one_port(url, site):
    assert site_of(web_address(url)) == site


@pytest.mark.parametrize("site", ["", "*", "a b", "a.com,b.com", "a.com:port"])
def test_what_is_not_a_site_is_refused(site):
    with pytest.raises(ValidationError, match="is not a site"):
        SiteLevels(allow=[site])
