"""Says what an allow takes on trust, where the base called a service that might run the change's code."""

from collections.abc import Mapping

from evalfence.clients.models.providers import PROVIDERS
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.baseline.side import BaseSide
from evalfence.records.findings import Finding
from evalfence.records.structs import replace
from evalfence.records.wording import name_list
from evalfence.targets.app import CodeSettings


class ServiceTrusted(Finding):
    """The base called a service whose code cannot be seen, as in a container or on another machine."""

    code = "service-trusted"
    severity = "allow"

    def sentence(self) -> str:
        return "This holds only if the base called no service that runs this change's code."

    def text(self) -> str:
        return f"{self.sentence()} It called {self.detail}. If that is your app, give the target a `start` command."


def outside_calls(side: BaseSide) -> list[str]:
    """Each `host:port` that the base has called, apart from model providers. With `start`, its service is its own."""
    target = side.suite.settings.target
    if isinstance(target, CodeSettings) and target.start:
        return []
    providers = _providers(side.options.env)
    return [place for place in side.tree.connections() if place not in providers]


def disclose_calls(verdict: Verdict, places: list[str]) -> Verdict:
    """The verdict. If it allows, it also names the services that it trusts."""
    if not (places and verdict.of_severity("allow")):
        return verdict
    return replace(verdict, findings=[*verdict.findings, ServiceTrusted(detail=name_list(places))])


def _providers(env: Mapping[str, str]) -> set[str]:
    places = set()
    for provider in PROVIDERS.values():
        for url in filter(None, [provider.url, env.get(provider.url_env or "")]):
            host = url.split("://", 1)[-1].partition("/")[0]
            places |= {host, f"{host}:443", f"{host}:80"}
    return places
