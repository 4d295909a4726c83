#!/usr/bin/env bash
# Times reads and drops on MinIO with 20 ms added to every request, beside Polars
# and DuckDB, and counts the requests.
# Usage: bench.sh [-rows N] [flags of go test]
set -euo pipefail
cd "$(dirname "$0")"
python=$(../python-env.sh)
peers=${HUDIFS_TOOLS:-$HOME/.cache/hudifs-tools}/remote-peers
if ! cmp -s requirements.txt "$peers/requirements.txt"; then
	"$python" -m pip install --quiet --disable-pip-version-check --only-binary :all: --no-deps --upgrade \
		--target "$peers" -r requirements.txt
	cp requirements.txt "$peers"
fi
export PYTHONPATH=$peers:$PWD/..
exec ../servers/run.sh --only=minio go test . -tags servers -run '^$' -bench . -benchtime 7x -timeout 1h "$@"
