"""Short ways to call the real client from a test."""

import asyncio
import itertools

from evalfence.clients.models.client import ModelClient
from evalfence.clients.models.request import Request
from evalfence.clients.models.settings import ModelSettings

HELLO = Request([{"role": "user", "content": "hello"}])
APIS = ["chat", "responses", "messages"]


def using_client(action, env=None, concurrency=None):
    async def main():
        async with ModelClient(env or {}, concurrency) as client:
            return await action(client)

    return asyncio.run(main())


def settings_for(server, **settings):
    return ModelSettings(**{"model": "openai/m", "base_url": server.url} | settings)


def ask(server, request=HELLO, env=None, **settings):
    return using_client(lambda client: client.complete(settings_for(server, **settings), request), env)


def in_turn(*replies):
    """Gives each reply once, then the last for ever."""
    turns = itertools.count()
    return lambda body: replies[min(next(turns), len(replies) - 1)]
