#!/bin/sh
# Installs git and evalfence's packages in the image. Both mostly wait for downloads, so they run side by side.
set -eu

source=/usr/src/evalfence
python=/opt/evalfence/bin/python

install_git() {
    if ! command -v git-lfs; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends git git-lfs
        rm -rf /var/lib/apt/lists/*
    fi
    git lfs install --system --skip-repo
    # The workspace belongs to the runner's user, and git refuses another user's checkout.
    git config --system --add safe.directory /github/workspace
}

install_packages() {
    python -m pip install --quiet --disable-pip-version-check --root-user-action ignore --no-cache-dir --no-compile \
        --only-binary :all: --require-hashes --target /tmp/uv -r $source/image/uv.txt
    python -m venv --without-pip /opt/evalfence
    /tmp/uv/bin/uv pip install --quiet --no-cache --python $python \
        --only-binary :all: --require-hashes --no-deps -r $source/requirements.lock
    rm -r /tmp/uv

    cd "$($python -c 'import site; print(site.getsitepackages()[0])')"
    # evalfence runs from its source, since building its wheel would only copy that.
    echo $source/src > evalfence.pth
    # These libraries' own tests are over a thousand files, each of which the layer would have to store.
    find numpy scipy -type d -name tests -prune -exec rm -r {} +
}

install_git &
git_job=$!
install_packages
wait $git_job

if [ "$PRECOMPILE" = true ]; then
    $python -m compileall -q -j 0 $source/src /opt/evalfence/lib
fi
