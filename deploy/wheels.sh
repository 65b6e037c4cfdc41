#!/bin/sh
# Collects tripcast and its pinned dependencies in a folder, for a gateway without a network.
# usage: deploy/wheels.sh FOLDER [pip's options for the gateway, such as --platform and --python-version]
set -eu
deploy=$(dirname "$(realpath "$0")")
folder=${1:?usage: $0 FOLDER [--platform TAG --python-version X.Y]}
shift
rm -f "$folder"/tripcast-*.whl
"${PYTHON:-python3}" -m pip wheel --quiet --no-deps --wheel-dir "$folder" "$deploy/.."
"${PYTHON:-python3}" -m pip download --quiet --only-binary :all: --dest "$folder" -r "$deploy/requirements.txt" "$@"
