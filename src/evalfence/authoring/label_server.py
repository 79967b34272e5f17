"""Serves the labelling page to a browser on this machine, and to nothing else."""

import asyncio
from collections.abc import Callable
from secrets import token_urlsafe

from aiohttp import web

from evalfence.authoring.label_session import LabelSession
from evalfence.errors import EvalfenceError
from evalfence.report.document import Document, LabelForm
from evalfence.report.formats import html
from evalfence.report.views.labelling import closing_page, labelling_page, labelling_sections

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",  # so that Back never shows an output that is already labelled
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}


async def serve(session: LabelSession, on_ready: Callable[[str], None]) -> None:
    """Serves until the person finishes. `on_ready` gets the page's address."""
    page = _Page(session)
    # Any page in the browser can send requests to this port, but none can guess this path.
    path = f"/{token_urlsafe(24)}"
    application = web.Application()
    application.add_routes([web.get(path, page.show), web.post(path, page.answer)])
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, _LOOPBACK, 0).start()
        _, port = runner.addresses[0]
        page.host = f"{_LOOPBACK}:{port}"
        on_ready(f"http://{page.host}{path}")
        await page.finished.wait()
    finally:
        await runner.cleanup()
    if page.error:
        raise page.error


class _Page:
    def __init__(self, session: LabelSession) -> None:
        self._session = session
        self.host = ""
        self.finished = asyncio.Event()
        self.error: EvalfenceError | None = None

    async def show(self, request: web.Request) -> web.Response:
        if request.host != self.host:  # another site's name may have been pointed at this address
            raise web.HTTPForbidden(text="Open the address that the terminal shows.")
        session = self._session
        item = session.current
        form = LabelForm(item.id if item else None, session.can_undo)
        if item is None:
            return _response(closing_page(session.tally, form))
        sections = labelling_sections(item.case, item.output, item.result)
        return _response(labelling_page(item.case, sections, session.position, session.tally, form))

    async def answer(self, request: web.Request) -> web.Response:
        if request.host != self.host or request.headers.get("Origin") != f"http://{self.host}":
            raise web.HTTPForbidden(text="Only the labelling page may send labels.")
        form = await request.post()
        session = self._session
        if form.get("answer") == "quit":
            self.finished.set()
            return _response(closing_page(session.tally, None))
        item = session.current
        # A second tab, or a key pressed twice, speaks of an output that is no longer the current one.
        if form.get("item") == (item.id if item else ""):
            try:
                session.answer(str(form.get("answer")), str(form.get("reason", "")))
            except EvalfenceError as error:
                self.error = error
                self.finished.set()
                return _response(Document(str(error), [], "The label was not saved", tone="error"))
        raise web.HTTPSeeOther(request.path)


def _response(document: Document) -> web.Response:
    return web.Response(text=html.render(document), content_type="text/html", headers=_HEADERS)
