#!/usr/bin/env bash
# Run the studies in configs/studies, or only those named, and replace their reports here with aggregates alone.
# Needs descbench on the PATH and the data sets in DESCBENCH_DATA. The whole runs stay in reports/runs, which git ignores.
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- $(basename -s .toml configs/studies/*.toml)
for study in "$@"; do
    descbench run --config "configs/studies/$study.toml" --no-images --out "reports/runs/$study"
    rm -rf "reports/$study"
    descbench report "reports/runs/$study" --aggregates-only --out "reports/$study" >/dev/null
    rm -f "reports/$study"/figures/*.pdf "reports/$study"/.descbench-files.json
done
