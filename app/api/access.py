"""Who may ask for what. A path that is not listed here needs the full key."""

import hashlib
import hmac
import re
from collections.abc import Iterable
from ipaddress import ip_address

from pydantic import SecretStr
from starlette.exceptions import HTTPException

from stumpwise.app.api.messages import Incoming
from stumpwise.app.settings import Settings

_OPEN = re.compile(
    r"/(health|ready|docs|openapi\.json|favicon\.ico|v2/health/(live|ready)|(docs/)?static/.*)?"
)
_PREDICTION = re.compile(r"/predict|/v2(/.*)?")
_HOST = re.compile(r"\[(?P<v6>[0-9a-f:.]+)\](:\d*)?|(?P<name>[^:]+)(:\d*)?")


def is_open(path: str) -> bool:
    return _OPEN.fullmatch(path) is not None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class Keys:
    """The guard of a service that has keys."""

    def __init__(self, settings: Settings) -> None:
        self._full = _digest_of(settings.api_key)
        self._predict = _digest_of(settings.predict_key)
        self._metrics = _digest_of(settings.metrics_key)

    def check(self, incoming: Incoming) -> None:
        path = incoming.scope["path"]
        scheme, _, key = incoming.headers.get(b"authorization", b"").partition(b" ")
        # Digests have one length, so the comparison reveals not even that of the key.
        given = hashlib.blake2s(key.strip() if scheme.lower() == b"bearer" else b"").digest()
        if hmac.compare_digest(given, self._full):
            return
        if hmac.compare_digest(given, self._predict):
            if not (_PREDICTION.fullmatch(path) or is_open(path)):
                raise HTTPException(403, "This key only predicts. Use STUMPWISE_API_KEY.")
        elif hmac.compare_digest(given, self._metrics):
            if not (path == "/metrics" or is_open(path)):
                raise HTTPException(403, "This key only reads /metrics. Use STUMPWISE_API_KEY.")
        elif not is_open(path):
            cause = "The key is not valid." if key else "This service needs a key."
            raise HTTPException(
                401,
                f"{cause} Send it in the header 'Authorization: Bearer KEY'.",
                {"WWW-Authenticate": "Bearer"},
            )


class LocalOnly:
    """The guard of a service without keys: it keeps out the pages of other sites.

    Such a page can reach a local port by sending a form to it, which shows in `Origin`, or by
    pointing its own name at 127.0.0.1, which shows in `Host`.
    """

    def __init__(self, allowed_hosts: Iterable[str]) -> None:
        self._allowed = {host.lower() for host in allowed_hosts}
        self._last_good_host: bytes | None = None

    def check(self, incoming: Incoming) -> None:
        headers = incoming.headers
        host = headers.get(b"host", b"localhost")
        if host != self._last_good_host:
            self._check_host(host.decode("latin-1").lower())
            self._last_good_host = host
        origin = headers.get(b"origin")
        if origin is not None:
            foreign = origin.partition(b"://")[2].lower() != host.lower()
        else:
            foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
        # A link from elsewhere may still lead to the page itself.
        if foreign and (origin is not None or not is_open(incoming.scope["path"])):
            raise HTTPException(403, "A page from another site may not use this service.")

    def _check_host(self, host: str) -> None:
        match = _HOST.fullmatch(host)
        name = match["v6"] or match["name"] if match else ""
        if not (is_loopback(name) or name in self._allowed):
            raise HTTPException(
                403,
                "Without a key, this service answers only as localhost. "
                "Set STUMPWISE_API_KEY, or add the name to STUMPWISE_ALLOWED_HOSTS.",
            )


def guard_for(settings: Settings) -> Keys | LocalOnly:
    return Keys(settings) if settings.has_keys else LocalOnly(settings.allowed_hosts)


def _digest_of(key: SecretStr | None) -> bytes:
    secret = key.get_secret_value().strip() if key else ""
    return hashlib.blake2s(secret.encode()).digest() if secret else b""
