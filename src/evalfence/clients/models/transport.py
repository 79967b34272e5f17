"""One try of one HTTP request. The only module that knows aiohttp, which is slow to import."""

import asyncio
import os
import time
from collections.abc import Mapping
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp

from evalfence.clients.load import StrainedCall
from evalfence.clients.models.pacing import Unreachable
from evalfence.clients.models.response import Response
from evalfence.errors import CannotEvaluate, Transient, Unscored

MAX_BODY = 32 * 2**20
_CONNECT_TIMEOUT = 10
_LONGEST_STREAM = 3600  # seconds; a server can keep a stream alive for ever with pings


class Transport:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._proxies: dict[str, str | None] = {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=300),  # the pacer is the limit
            cookie_jar=aiohttp.DummyCookieJar(),  # one case must not affect the next
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_TIMEOUT),
            headers={"User-Agent": "evalfence"},
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(
        self,
        origin: str,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        timeout: float,
        streamed: bool = False,
    ) -> Response:
        """Sends one request. For a `streamed` reply, `timeout` limits each silence, and not the whole.

        Errors name only the origin, as a URL and aiohttp's own texts may hold secrets.
        """
        if origin not in self._proxies:
            self._proxies[origin] = find_proxy(origin, self._env)
        start = time.monotonic()
        try:
            async with (
                asyncio.timeout(timeout) as deadline,
                self._session.request(
                    method,
                    url,
                    headers=headers,
                    data=body,
                    proxy=self._proxies[origin],
                    allow_redirects=False,
                ) as reply,
            ):
                content = bytearray()
                arrivals = []
                while chunk := await reply.content.readany():
                    content += chunk
                    if len(content) > MAX_BODY:
                        raise Unscored(f"{origin} sent a reply of over {MAX_BODY // 2**20} MB.")
                    arrivals.append((len(chunk), time.monotonic() - start))
                    if streamed and time.monotonic() - start < _LONGEST_STREAM:
                        deadline.reschedule(asyncio.get_running_loop().time() + timeout)
                latency = time.monotonic() - start
                return Response(reply.status, reply.headers, bytes(content), latency, arrivals, _cookies(reply))
        except aiohttp.ClientConnectorCertificateError:
            raise CannotEvaluate(
                f"The certificate of {origin} is not trusted. For a private authority, set SSL_CERT_FILE."
            ) from None
        except ValueError:
            raise Unscored(f"The request to {origin} has an invalid URL, header or proxy address.") from None
        except (aiohttp.ClientError, OSError) as error:
            route = " through the proxy" if self._proxies[origin] else ""
            raise _kind_of(error)(f"{origin}{route} {_what_happened(error, timeout)}") from None


def _cookies(reply: aiohttp.ClientResponse) -> dict[str, str]:
    if "set-cookie" not in reply.headers:
        return {}
    return {name: "" if cookie["max-age"] == "0" else cookie.coded_value for name, cookie in reply.cookies.items()}


def _kind_of(error: Exception) -> type[Transient]:
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return Unreachable
    return StrainedCall if isinstance(error, TimeoutError) else Transient


def _what_happened(error: Exception, timeout: float) -> str:
    match error:
        case aiohttp.ConnectionTimeoutError():
            return f"accepted no connection within {_CONNECT_TIMEOUT} s"
        case TimeoutError():
            return f"did not answer within the `timeout` of {timeout:g} s"
        case aiohttp.ClientConnectorDNSError():
            return "cannot be reached: the host name was not found"
        case aiohttp.ClientSSLError():
            return "cannot be reached: the TLS handshake failed"
        case aiohttp.ClientConnectorError():
            return f"cannot be reached: {os.strerror(error.errno) if error.errno else 'no connection'}"
        case aiohttp.ClientHttpProxyError():
            return f"cannot be reached: the proxy answered {error.status}"
        case aiohttp.ClientPayloadError() | aiohttp.ClientResponseError():
            return "sent a reply that is cut off or damaged"
    return "dropped the connection"


def find_proxy(origin: str, env: Mapping[str, str]) -> str | None:
    parts = urlsplit(origin)
    proxy = env.get(f"{parts.scheme}_proxy") or env.get(f"{parts.scheme.upper()}_PROXY")
    exempt = env.get("no_proxy") or env.get("NO_PROXY", "")
    if not proxy or proxy_bypass_environment(parts.netloc, {"no": exempt}):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
