"""GitHub as the Action meets it: the event, the REST API, artifacts, the comment and the runner."""
