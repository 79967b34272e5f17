# A hosted runner builds this for every job, so whatever is done here is waited for on every pull request.
FROM python:3.11-slim

# The workspace belongs to the runner's user, and git refuses another user's checkout.
RUN if ! command -v git-lfs; then \
        apt-get update -qq \
        && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends git git-lfs \
        && rm -rf /var/lib/apt/lists/*; \
    fi \
    && git lfs install --system --skip-repo \
    && git config --system --add safe.directory /github/workspace

# uv is pinned by the hashes of its wheels for amd64 and arm64, and is gone by the end of the layer.
# The lock file holds the build backend. The import proves the install and compiles only what the Action loads.
COPY . /usr/src/evalfence/
RUN echo "uv==0.14.0" \
        "--hash=sha256:db600d1278ae358b79cad74f956e1e147a9d234303dbf67c2749bb9f0446bb66" \
        "--hash=sha256:48006965143d897c13ea391911db5611305bddbfb87cd3703ee5ffe72515a471" \
        "--hash=sha256:8e0f49f43a6b8dffa1101e53543e751f8ef2b89e2554b820dfd556bc4a4ae3c3" > /tmp/uv.txt \
    && python -m pip install --quiet --disable-pip-version-check --root-user-action ignore --no-cache-dir \
        --no-compile --only-binary :all: --require-hashes --target /tmp/uv -r /tmp/uv.txt \
    && python -m venv --without-pip /opt/evalfence \
    && /tmp/uv/bin/uv pip install --quiet --no-cache --python /opt/evalfence/bin/python \
        --only-binary :all: --require-hashes --no-deps -r /usr/src/evalfence/requirements.lock \
    && /tmp/uv/bin/uv pip install --quiet --no-cache --python /opt/evalfence/bin/python \
        --no-index --no-deps --no-build-isolation /usr/src/evalfence \
    && rm -r /tmp/uv /tmp/uv.txt \
    && /opt/evalfence/bin/python -I -c "import evalfence.cli, evalfence.github.action.main, github, jsonschema"

# No shell, which would drop inputs with hyphens. -I keeps the checkout's files from standing in for our imports.
ENTRYPOINT ["/opt/evalfence/bin/python", "-I", "-m", "evalfence", "action"]
