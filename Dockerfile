# A hosted runner builds this for every job, so whatever is done here is waited for on every pull request.
FROM python:3.11-slim

# The workspace belongs to the runner's user, and git refuses another user's checkout.
RUN if ! command -v git; then \
        apt-get update -qq \
        && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends git \
        && rm -rf /var/lib/apt/lists/*; \
    fi \
    && git config --system --add safe.directory /github/workspace

COPY requirements.lock /usr/src/evalfence/
RUN python -m venv --without-pip /opt/evalfence \
    && python -m pip --python /opt/evalfence/bin/python install --quiet --disable-pip-version-check --no-cache-dir \
        --no-compile --only-binary :all: --require-hashes --no-deps -r /usr/src/evalfence/requirements.lock

# The lock file holds the build backend. The import proves the install and compiles only what the Action loads.
COPY . /usr/src/evalfence/
RUN python -m pip --python /opt/evalfence/bin/python install --quiet --disable-pip-version-check --no-cache-dir \
        --no-compile --no-index --no-deps --no-build-isolation /usr/src/evalfence \
    && /opt/evalfence/bin/python -I -c "import evalfence.cli, evalfence.github.action.main, github, jsonschema"

# No shell, which would drop inputs with hyphens. -I keeps the checkout's files from standing in for our imports.
ENTRYPOINT ["/opt/evalfence/bin/python", "-I", "-m", "evalfence", "action"]
