name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      size:
        description: Size of each benchmark input
        default: 20MB

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks-and-benchmarks:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # For etcd and kube-apiserver, which .ci/run takes from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      # Memory gates fail this step. Times are reported, but a shared runner cannot be held to them.
      - name: Run the checks and the benchmarks
        run: bash .ci/run
      - name: Run the benchmarks at the chosen size
        if: github.event_name == 'workflow_dispatch'
        env:
          SIZE: ${{ inputs.size }}
        run: .venv/bin/pytest --benchmark-only --bench-size="$SIZE" --bench-report=reports
      - name: Write the tables to the job summary
        if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Upload the charts and flamegraphs
        if: ${{ !cancelled() && hashFiles('reports/index.html') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: benchmark-report
          path: reports/
