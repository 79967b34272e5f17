"""The stand-in's state as GitHub's JSON, with every field that the REST description requires."""

from zlib import crc32

from tests.support.github.state import OWNER, REPOSITORY

SERVER_URL = "http://gh.localhost"
LONG_AGO = "2026-01-01T00:00:00Z"
PERSON = {"name": "Test", "email": "test@example.com", "date": LONG_AGO}
UNSIGNED = {"verified": False, "reason": "unsigned", "payload": None, "signature": None, "verified_at": None}
USER_LINKS = "avatar events followers following gists html organizations received_events repos starred subscriptions"
REPOSITORY_LINKS = """archive assignees blobs branches clone collaborators comments commits compare contents
    contributors deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment
    issue_events issues keys labels languages merges milestones notifications pulls releases ssh stargazers
    statuses subscribers subscription svn tags teams trees"""


def number_for(name):
    return crc32(name.encode())


def repository_id(owner=OWNER):
    return number_for(f"{owner}/app")


def _node(url, number, links=""):
    return {"id": number, "node_id": f"N{number}", "url": url} | _links(url, links)


def _links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


class Payloads:
    def __init__(self, hub):
        self.hub = hub
        self.root = f"{hub.api_url}/repos/{REPOSITORY}"

    def user(self, login):
        if login is None:
            return None
        facts = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        node = _node(f"{self.hub.api_url}/users/{number_for(login)}", number_for(login), USER_LINKS)
        return node | facts | {"gravatar_id": "", "site_admin": False}

    def repository(self, owner=OWNER):
        counts = "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"
        switches = "archived disabled has_downloads has_issues has_pages has_projects has_wiki"
        return {
            **_node(f"{self.hub.api_url}/repos/{owner}/app", repository_id(owner), REPOSITORY_LINKS),
            **dict.fromkeys(counts.split(), 0),
            **dict.fromkeys(switches.split(), False),
            **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
            **dict.fromkeys(["created_at", "updated_at", "pushed_at"], LONG_AGO),
            "name": "app",
            "full_name": f"{owner}/app",
            "owner": self.user(owner),
            "private": True,
            "fork": owner != OWNER,
            "default_branch": "main",
        }

    def label(self, name):
        unset = dict.fromkeys(["archived_at", "archived_by"])
        node = _node(f"{self.root}/labels/{number_for(name)}", number_for(name))
        return node | unset | {"name": name, "description": "", "color": "ededed", "default": False}

    def issue_event(self, number, event, name, by, at):
        return {
            **_node(f"{self.root}/issues/events/{number}", number),
            **dict.fromkeys(["commit_id", "commit_url", "performed_via_github_app"]),
            "event": event,
            **({"label": {"name": name, "color": "ededed"}} if name else {}),
            "actor": self.user(by),
            "created_at": at,
        }

    def pull(self, pull):
        def end(owner, branch, sha):
            whose = {"user": self.user(owner), "repo": self.repository(owner)}
            return {"label": f"{owner}:{branch}", "ref": branch, "sha": sha} | whose

        url = f"{self.root}/pulls/{pull.number}"
        links = "comments commits html issue review_comment review_comments statuses"
        counts = ["additions", "changed_files", "comments", "commits", "deletions", "review_comments"]
        return {
            **_node(url, pull.number, f"{links} diff patch"),
            **dict.fromkeys(["assignee", "auto_merge", "body", "mergeable", "merged_by", "milestone"]),
            **dict.fromkeys(counts, 0),
            **dict.fromkeys(["created_at", "updated_at"], LONG_AGO),
            "_links": {name: {"href": url} for name in [*links.split(), "self"]},
            "number": pull.number,
            "title": f"Merge {pull.head}",
            "state": "open" if pull.open else "closed",
            "user": self.user(pull.author),
            "author_association": "CONTRIBUTOR" if pull.fork else "MEMBER",
            "labels": [self.label(name) for name in pull.labels],
            "head": end(pull.head_owner, pull.head, pull.head_sha),
            "base": end(OWNER, pull.base, pull.base_sha),
            "draft": pull.draft,
            "locked": False,
            "maintainer_can_modify": False,
            "mergeable_state": "unknown",
            "merged": pull.merged,
            "merged_at": LONG_AGO if pull.merged else None,
            "closed_at": None if pull.open else LONG_AGO,
            "merge_commit_sha": pull.merge_sha,
        }

    def comment(self, comment):
        return {
            **_node(f"{self.root}/issues/comments/{comment.id}", comment.id, "html issue"),
            **dict.fromkeys(["created_at", "updated_at"], LONG_AGO),
            "user": self.user(comment.author),
            "body": comment.body,
        }

    def status(self, status):
        return {
            **_node(f"{self.root}/statuses/{status.sha}", status.id, "avatar"),
            **{key: getattr(status, key) for key in ("context", "state", "description", "target_url")},
            **dict.fromkeys(["created_at", "updated_at"], status.created_at),
            "creator": self.user(status.creator),
        }

    def run(self, run):
        links = "artifacts cancel check_suite jobs logs rerun workflow"
        return {
            **_node(f"{self.root}/actions/runs/{run.id}", run.id, links),
            **{key: getattr(run, key) for key in ("event", "head_sha", "head_branch", "status", "conclusion")},
            **dict.fromkeys(["created_at", "updated_at", "run_started_at"], run.created_at),
            **dict.fromkeys(["actor", "triggering_actor"], self.user(run.actor)),
            "html_url": f"{SERVER_URL}/{REPOSITORY}/actions/runs/{run.id}",
            "path": run.workflow,
            "workflow_id": number_for(run.workflow),
            "run_number": run.id,
            "run_attempt": run.attempt,
            "display_title": "Evals",
            "head_commit": None,
            "repository": self.repository(),
            "head_repository": self.repository(run.head_owner),
            "pull_requests": [],
        }

    def artifact(self, artifact):
        url, run = f"{self.root}/actions/artifacts/{artifact.id}", artifact.run
        return {
            **_node(url, artifact.id),
            **{key: getattr(artifact, key) for key in ("name", "expired", "digest", "created_at", "expires_at")},
            "updated_at": artifact.created_at,
            "size_in_bytes": len(artifact.archive),
            "archive_download_url": f"{url}/zip",
            "workflow_run": {
                "id": run.id,
                "repository_id": repository_id(),
                "head_repository_id": repository_id(run.head_owner),
                "head_branch": run.head_branch,
                "head_sha": run.head_sha,
            },
        }

    def pointer(self, kind, sha):
        url = f"{self.root}/git/{kind}s/{sha}"
        return {"sha": sha, "url": url, "html_url": url}

    def git_commit(self, sha):
        facts = self.hub.git.text("show", "-s", "--format=%T%n%P%n%s", sha)
        tree, parents, message = facts.split("\n")
        return self.pointer("commit", sha) | {
            "node_id": sha,
            "author": PERSON,
            "committer": PERSON,
            "message": message,
            "tree": self.pointer("tree", tree),
            "parents": [self.pointer("commit", parent) for parent in parents.split()],
            "verification": UNSIGNED,
        }

    def commit(self, sha):
        inner = self.git_commit(sha)
        outer = {key: inner[key] for key in ("sha", "url", "html_url", "node_id", "parents")}
        people = {"author": None, "committer": None}
        return outer | people | _links(inner["url"], "comments") | {"commit": inner | {"comment_count": 0}}

    def comparison_links(self):
        return {"url": self.root} | _links(self.root, "html permalink diff patch")

    def release(self, tag):
        return {
            **_node(f"{self.root}/releases/1", number_for(tag), "assets upload tarball zipball html"),
            **dict.fromkeys(["created_at", "published_at"], LONG_AGO),
            **dict.fromkeys(["draft", "prerelease"], False),
            **dict.fromkeys(["name", "tag_name"], tag),
            "author": self.user("maintainer"),
            "target_commitish": "main",
            "assets": [],
        }
