#!/usr/bin/env bash
# Takes the figures of docs/benchmarks.md, at the sizes that it states.
#   bash bench/figures.sh [SECTION...]      with no section: all of them
# It needs the dev extra, jq, etcd and kube-apiserver, STREAMPARSE_CORPUS, 15 GB of disk and
# 8 GB of memory. Let nothing else run meanwhile.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE

scenario() { # file, size, passes, then more options
  pytest -q --benchmark-only --bench-all "bench/scenarios/$1.py" \
    --bench-size="$2" --bench-passes="$3" "${@:4}"
}

ec2() {
  scenario ec2_prices 100MB time,rss -k "ec2-prices or ec2-process"
  scenario ec2_types 100MB time,rss --bench-peers=ijson,json.load,msgspec
  scenario ec2_prices 1GB rss -k ec2-process --bench-rounds=1
}

aws() {
  scenario aws_rows 500MB rss --bench-rounds=1 --bench-peers=ijson
  scenario ec2_prices 2GB rss -k ec2-all --bench-rounds=1
  scenario aws_restart 500MB time
}

records() {
  scenario whole_records 100MB time --bench-peers=ijson,json.load,orjson.loads,ceiling
  scenario typed_records 100MB time --bench-peers=ijson,ceiling
  scenario late_section 100MB time --bench-peers=ijson,ceiling
}

reading() {
  for file in paths nested_rows awkward_shapes json_lines small_document async_and_push; do
    scenario "$file" 20MB time
  done
  scenario ijson_interface 20MB time
}

huge() {
  scenario skipping 1GB rss --bench-peers=none --bench-rounds=1
  scenario huge_item 10MB rss --bench-rounds=1
  scenario huge_item 100MB rss --bench-rounds=1
}

writing() {
  scenario writing 100MB time,rss --bench-rounds=2
  scenario writing 1GB rss -k "exporting or (rewriting and rows)" --bench-peers=none --bench-rounds=1
}

commands() {
  scenario command_line 100MB time,rss --bench-rounds=1 -k "select and rows"
  scenario command_line 100MB time,rss --bench-rounds=1 -k "select and not rows" "--bench-peers=jq -c"
  scenario command_line 100MB time,rss -k "shape or help"
}

dask() { scenario dask_bag 1GB time --bench-rounds=2; }

kube() {
  python -m bench.kube list informer secrets kinds watch
  python -m bench.kube.soak
}

openapi() { python -m bench.openapi_table; }

survey() { python -m bench.survey; }

[ $# -gt 0 ] || set -- ec2 aws records reading huge writing commands dask kube openapi survey
for section in "$@"; do "$section"; done
