# A hosted runner builds this for every job, so whatever is done here is waited for on every pull request.
FROM python:3.11-slim

# An image that serves one job compiles only what that job imports, when it does. The published image sets this.
ARG PRECOMPILE=false

COPY . /usr/src/evalfence/
RUN sh /usr/src/evalfence/image/install.sh

# No shell, which would drop inputs with hyphens. -I keeps the checkout's files from standing in for our imports.
ENTRYPOINT ["/opt/evalfence/bin/python", "-I", "-m", "evalfence", "action"]
