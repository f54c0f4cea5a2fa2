#!/usr/bin/env bash
# Takes the figures of docs/benchmarks.md, each at the size that its targets were set for.
#   bash bench/figures.sh [SECTION...]      with no section: all of them
#   bash bench/figures.sh --list
# It needs the dev extra, `make tools`, STREAMPARSE_CORPUS, 20 GB of disk and 8 GB of memory.
# Let nothing else run meanwhile. PYTEST_ADDOPTS narrows a section: PYTEST_ADDOPTS="-k filter".
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE

SECTIONS=(incidents aws records reading huge load types sources writing commands tables dask kube
  openapi survey)

run() { # passes, files of bench/scenarios, then more options
  local name files=()
  for name in $2; do files+=("bench/scenarios/$name.py"); done
  # Status 5 means that PYTEST_ADDOPTS left nothing to run in these files.
  pytest -q --benchmark-only --bench-size=full --bench-passes="$1" "${files[@]}" "${@:3}" ||
    [ $? = 5 ]
}

section_incidents() { pytest -q --benchmark-only --bench-passes=rss --bench-rounds=3; }

section_aws() {
  run rss "ec2_prices ec2_types"
  run rss "aws_rows aws_restart" --bench-rounds=1
}

section_records() {
  run time "whole_records typed_records late_section" --bench-rounds=2 \
    --bench-peers=ijson,json.load,orjson.loads,msgspec,DuckDB,ceiling
}

section_reading() {
  run time "paths hard_input awkward_shapes json_lines small_document" --bench-rounds=2
  run time "async_and_push ijson_interface" --bench-size=20MB
}

section_huge() {
  run rss skipping --bench-peers=none --bench-rounds=1
  run rss huge_item --bench-rounds=1
}

section_load() { run rss loading --bench-rounds=1; }
section_types() { run rss models --bench-rounds=2; }
section_sources() { run rss many_files --bench-rounds=2; }
section_writing() { run rss "writing async_writing" --bench-rounds=2; }
section_commands() { run rss command_line --bench-rounds=1; }
section_tables() { run rss tables --bench-rounds=1; }
section_dask() { run time dask_bag --bench-size=1GB --bench-rounds=2; }
section_kube() { run rss "kubernetes kubernetes_async"; }
section_openapi() { run rss "openapi_real openapi_serving openapi_merge" --bench-rounds=1; }

section_survey() { section_survey_1kb && section_survey_1mb && section_survey_100mb; }
section_survey_1kb() { run time survey --bench-size=1KB --bench-rounds=2; }
section_survey_1mb() { run time survey --bench-size=1MB --bench-rounds=2; }
section_survey_100mb() { run time survey --bench-cases=1 --bench-rounds=1; }

if [ "${1:-}" = --list ]; then
  echo "${SECTIONS[@]}" survey_1kb survey_1mb survey_100mb
  exit
fi
[ $# -gt 0 ] || set -- "${SECTIONS[@]}"
for name in "$@"; do "section_$name"; done
