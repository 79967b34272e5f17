"""The REST API. Paths are spelled as in GitHub's description of it."""

import re
from urllib.parse import unquote, urlencode

from tests.support.github.payloads import PERSON
from tests.support.github.server import Reply, refuse
from tests.support.github.state import REPOSITORY

ROUTES = []
BASE_PERMISSION = {"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read"}


def route(method, template, needs=None):
    """`needs` is a permission, such as `contents=read`. A final `{name*}` may hold slashes."""
    pattern = re.sub(r"\{\w+\}", "([^/]+)", re.sub(r"\{\w+\*\}", "(.*[^/])", template))

    def register(handler):
        ROUTES.append((method, template, re.compile(f"/repos/{REPOSITORY}{pattern}"), needs, handler))
        return handler

    return register


def find_route(request):
    for method, template, pattern, needs, handler in ROUTES:
        if method == request.method and (matched := pattern.fullmatch(request.path)):
            return template, needs, handler, [unquote(part) for part in matched.groups()]
    raise refuse(404, "Not Found")


def answer(hub, request):
    if not request.headers.get("User-Agent"):
        raise refuse(403, "Request forbidden by administrative rules. Please make sure to send a User-Agent.")
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if not scheme:
        raise refuse(404, "Not Found")
    if scheme.lower() not in ("token", "bearer") or not (token := hub.tokens.get(secret)):
        raise refuse(401, "Bad credentials")
    if request.path == "/user":
        raise refuse(403, "Resource not accessible by integration")
    if (request.method, request.path) == ("POST", "/graphql") and "viewer" in request.json["query"]:
        return Reply(200, {"data": {"viewer": {"login": token.login}}})
    _, needs, handler, arguments = find_route(request)
    if needs:
        scope, level = needs.split("=")
        if token.permissions.get(scope) not in (level, "write"):
            accepted = {"X-Accepted-GitHub-Permissions": needs.replace("-", "_")}
            raise refuse(403, "Resource not accessible by integration", accepted)
    result = handler(Call(hub, request, token.login), *arguments)
    return result if isinstance(result, Reply) else Reply(200, result)


class Call:
    def __init__(self, hub, request, login):
        self.hub, self.request, self.login = hub, request, login
        self.git, self.json, self.query = hub.git, hub.payloads, request.query

    def page(self, items, render, key=None):
        size, number = min(int(self.query.get("per_page", 30)), 100), int(self.query.get("page", 1))
        last = max(1, -(-len(items) // size))
        pages = {"next": number + 1, "last": last} if number < last else {}
        pages |= {"prev": number - 1, "first": 1} if number > 1 else {}
        url = self.hub.api_url + self.request.path
        links = [f'<{url}?{urlencode(self.query | {"page": to})}>; rel="{rel}"' for rel, to in pages.items()]
        shown = [render(item) for item in items[(number - 1) * size : number * size]]
        body = {"total_count": len(items), key: shown} if key else shown
        return Reply(200, body, {"Link": ", ".join(links)} if links else {})

    def pull(self, number):
        return by_id(self.hub.pulls, number)

    def commit(self, name):
        return found(self.git.resolve(name))

    def comment_body(self):
        body = self.request.json.get("body")
        if not isinstance(body, str) or not body.strip():
            raise invalid("IssueComment", "body", "Body cannot be blank")
        if len(body) > 65_536:
            raise invalid("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
        return body


def found(value):
    if value is None:
        raise refuse(404, "Not Found")
    return value


def by_id(table, number):
    return found(table.get(int(number)) if number.isdecimal() else None)


def invalid(resource, field, message):
    fault = {"resource": resource, "field": field, "code": "custom", "message": message}
    return refuse(422, "Validation Failed", errors=[fault])


@route("GET", "/git/commits/{commit_sha}", "contents=read")
def git_commit(call, sha):
    return call.json.git_commit(call.commit(found(re.fullmatch("[0-9a-f]{40}", sha))[0]))


@route("GET", "/git/ref/{ref*}", "contents=read")
def git_ref(call, name):
    sha = found(call.git.text("show-ref", "--verify", "--hash", f"refs/{name}", check=False))
    kind = call.git.text("cat-file", "-t", sha)
    target = call.json.pointer(kind, sha) | {"type": kind}
    return {"ref": f"refs/{name}", "node_id": sha, "url": target["url"], "object": target}


@route("GET", "/git/tags/{tag_sha}", "contents=read")
def git_tag(call, sha):
    target = call.json.pointer("commit", call.commit(found(call.git.resolve(sha, "tag")))) | {"type": "commit"}
    name = re.search("^tag (.*)", call.git.text("cat-file", "tag", sha), re.MULTILINE)[1]
    facts = {"node_id": sha, "tag": name, "message": name, "tagger": PERSON, "object": target}
    return call.json.pointer("tag", sha) | facts


@route("GET", "/compare/{basehead*}", "contents=read")
def compare(call, basehead):
    base, head = (call.commit(name) for name in basehead.split("..."))
    common = found(call.git.merge_base(base, head))
    ahead, behind = call.git.between(base, head), call.git.between(head, base)
    return call.json.comparison_links() | {
        "status": [["identical", "behind"], ["ahead", "diverged"]][bool(ahead)][bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "base_commit": call.json.commit(base),
        "merge_base_commit": call.json.commit(common),
        "commits": call.page(ahead, call.json.commit).body,
    }


@route("GET", "/releases/latest", "contents=read")
def latest_release(call):
    return call.json.release(found(call.hub.latest_release))


@route("GET", "/actions/artifacts", "actions=read")
def artifacts(call, run=None):
    listed = [
        artifact
        for artifact in reversed(call.hub.artifacts.values())
        if artifact.listed and call.query.get("name") in (None, artifact.name) and run in (None, artifact.run)
    ]
    return call.page(listed, call.json.artifact, "artifacts")


@route("GET", "/actions/runs/{run_id}/artifacts", "actions=read")
def run_artifacts(call, run_id):
    return artifacts(call, by_id(call.hub.runs, run_id))


@route("GET", "/actions/artifacts/{artifact_id}", "actions=read")
def artifact(call, artifact_id):
    return call.json.artifact(by_id(call.hub.artifacts, artifact_id))


@route("GET", "/actions/artifacts/{artifact_id}/{archive_format}", "actions=read")
def download(call, artifact_id, archive_format):
    artifact = by_id(call.hub.artifacts, artifact_id)
    if artifact.expired or archive_format != "zip":
        raise refuse(410, "Artifact has expired") if artifact.expired else refuse(404, "Not Found")
    return Reply(302, headers={"Location": call.hub.storage.download_url(artifact)})


@route("GET", "/actions/runs/{run_id}", "actions=read")
def run(call, run_id):
    return call.json.run(by_id(call.hub.runs, run_id))


@route("GET", "/actions/runs", "actions=read")
def runs(call, file=None):
    def wanted(run):
        facts = {"branch": run.head_branch, "event": run.event, "head_sha": run.head_sha}
        status = call.query.get("status", run.status) in (run.status, run.conclusion)
        return run.searchable and status and all(call.query.get(key, value) == value for key, value in facts.items())

    known = [run for run in call.hub.runs.values() if file in (None, run.workflow.rpartition("/")[2])]
    if file and not known:
        raise refuse(404, "Not Found")
    return call.page([run for run in reversed(known) if wanted(run)][:1000], call.json.run, "workflow_runs")


route("GET", "/actions/workflows/{workflow_id}/runs", "actions=read")(runs)


@route("POST", "/actions/runs/{run_id}/rerun", "actions=write")
def rerun(call, run_id):
    run = by_id(call.hub.runs, run_id)
    if run.status != "completed":
        raise refuse(403, "This workflow is already running")
    run.queue_again()
    call.hub.reruns.append(run.id)
    return Reply(201, {})


@route("GET", "/pulls", "pull-requests=read")
def pulls(call):
    # GitHub ignores a `head` that lacks the owner.
    state, head = call.query.get("state", "open"), call.query.get("head", "")
    listed = [
        pull
        for pull in reversed(call.hub.pulls.values())
        if state in ("all", "open" if pull.open else "closed")
        and (":" not in head or head == f"{pull.head_owner}:{pull.head}")
    ]
    return call.page(listed, call.json.pull)


@route("GET", "/commits/{commit_sha}/pulls", "pull-requests=read")
def commit_pulls(call, sha):
    sha, every = call.commit(sha), call.hub.pulls.values()
    merged = [pull for pull in every if pull.merged and sha in (pull.merge_sha, pull.head_sha)]
    holding = [pull for pull in every if pull.open and sha in call.git.between(pull.base_sha, pull.head_sha)]
    return call.page(merged or holding, call.json.pull)


@route("GET", "/pulls/{pull_number}", "pull-requests=read")
def pull(call, number):
    return call.json.pull(call.pull(number))


@route("GET", "/issues/{issue_number}/labels", "pull-requests=read")
def labels(call, number):
    return call.page(call.pull(number).labels, call.json.label)


@route("GET", "/issues/{issue_number}/events", "pull-requests=read")
def events(call, number):
    return call.page(call.pull(number).events, lambda event: call.json.issue_event(*event))


@route("GET", "/collaborators/{username}/permission")
def permission(call, login):
    role = call.hub.roles.get(login, "none")
    return {"permission": BASE_PERMISSION.get(role, "none"), "role_name": role, "user": None}


@route("GET", "/issues/{issue_number}/comments", "pull-requests=read")
def comments(call, number):
    return call.page(call.hub.comments(call.pull(number)), call.json.comment)


@route("POST", "/issues/{issue_number}/comments", "pull-requests=write")
def create_comment(call, number):
    comment = call.hub.comment(call.pull(number), call.comment_body(), by=call.login)
    return Reply(201, call.json.comment(comment))


@route("PATCH", "/issues/comments/{comment_id}", "pull-requests=write")
def edit_comment(call, comment_id):
    comment = by_id(call.hub.all_comments, comment_id)
    comment.body = call.comment_body()
    return call.json.comment(comment)


@route("DELETE", "/issues/comments/{comment_id}", "pull-requests=write")
def delete_comment(call, comment_id):
    del call.hub.all_comments[by_id(call.hub.all_comments, comment_id).id]
    return Reply(204)


# The legacy route for `/commits/{ref}/statuses`, which PyGithub takes.
@route("GET", "/statuses/{ref}", "statuses=read")
def statuses(call, ref):
    return call.page(call.hub.statuses(call.commit(ref)), call.json.status)


@route("POST", "/statuses/{sha}", "statuses=write")
def create_status(call, sha):
    given = call.request.json
    context, description, url = (
        given.get("context", "default"),
        given.get("description"),
        given.get("target_url"),
    )
    if call.git.resolve(sha) != sha:
        raise refuse(422, f"No commit found for SHA: {sha}")
    faults = {
        "State is not included in the list": given.get("state") not in ("error", "failure", "pending", "success"),
        "Description is too long (maximum is 140 characters)": len(description or "") > 140,
        "Description doesn't accept 4-byte Unicode": max(f"{context}{description}") > "\uffff",
        "Target url must use http(s) scheme": url and not url.startswith(("http://", "https://")),
        "This SHA and context has reached the maximum number of statuses": (
            len(call.hub.statuses(sha, context)) >= 1000
        ),
    }
    for message, applies in faults.items():
        if applies:
            raise refuse(422, "Validation Failed", errors=f"Validation failed: {message}")
    status = call.hub.plant_status(sha, context, given["state"], description, url, by=call.login)
    return Reply(201, call.json.status(status))
