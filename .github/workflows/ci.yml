name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # For kube-apiserver, jq and the newest Python, which come from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run

  # As the workflow in docs/benchkit.md. Times are reported, but a shared runner cannot be held
  # to them.
  incidents:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install ".[bench]"
      - name: Fetch the latest figures of main
        uses: actions/cache/restore@v5
        with:
          path: main.json
          key: memory-${{ github.sha }}
          restore-keys: memory-
      - name: Replay the incidents, and fail a pull request that needs more memory
        run: |
          if [ -f main.json ] && [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            guard="--bench-compare=main.json --bench-fail=heap:10%,rss:10%"
          fi
          pytest --benchmark-only --bench-report=reports --benchmark-json=new.json $guard
          mv new.json main.json
      - name: Keep the figures of main
        if: github.event_name == 'push'
        uses: actions/cache/save@v5
        with:
          path: main.json
          key: memory-${{ github.sha }}
      - name: Write the tables to the job summary
        if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Upload the charts and flamegraphs
        if: ${{ !cancelled() && hashFiles('reports/index.html') != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: benchmark-report
          path: reports/
