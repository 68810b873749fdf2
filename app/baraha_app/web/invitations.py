"""The link that brings a friend to a table, and its QR code."""

import ipaddress
import socket
from urllib.parse import urlsplit

import psutil
import segno

from baraha_app.hosts.host import View
from baraha_app.web.guard import as_ip


def invitation(match_id: str, listening: str, visited: str) -> View:
    """The `links` to a match, each with its `url` and `qr`, and whether they work on this computer alone.

    Args:
        listening: The address that the server listens on.
        visited: The host and port by which the page that asks has reached it.
    """
    page = urlsplit(f"//{visited}")
    hosts = [visited]
    if _is_loopback(page.hostname or "") and not _is_loopback(listening):
        # The page's own address would lead a friend to their own phone.
        hosts = [f"{in_url(address)}:{page.port or 80}" for address in network_addresses(listening)] or hosts
    urls = [f"http://{host}/#/table/{match_id}" for host in hosts]
    return {
        "links": [{"url": url, "qr": segno.make_qr(url).svg_data_uri(light="#fff", omitsize=True)} for url in urls],
        "local_only": _is_loopback(urlsplit(urls[0]).hostname or ""),
    }


def network_addresses(listening: str) -> list[str]:
    """The addresses at which others may reach a server, read from this machine's interfaces. The likeliest is first."""
    address = as_ip(listening)
    if address is None or not address.is_unspecified:
        return [] if _is_loopback(listening) else [listening]
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    working = {name for name, status in psutil.net_if_stats().items() if status.isup}
    found = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in working and entry.family == family
    ]
    usable = [str(candidate) for candidate in found if not (candidate.is_loopback or candidate.is_link_local)]
    # Home routers hand out the first two ranges. 172.x is more often a bridge for containers.
    return sorted(usable, key=lambda text: (not text.startswith("192.168."), not text.startswith("10.")))


def in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address


def _is_loopback(name: str) -> bool:
    address = as_ip(name)
    return address.is_loopback if address else name.lower() == "localhost"
