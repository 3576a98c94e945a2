name: CI

# Never pull_request_target: a pull request's code must run with no secrets and no right to write.
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Allow the user namespaces that bubblewrap needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Download LoCoMo
        run: |
          echo "HG_LOCOMO_DATA=$RUNNER_TEMP/locomo" >> "$GITHUB_ENV"
          make install
          HG_LOCOMO_DATA="$RUNNER_TEMP/locomo" .venv/bin/benchseal data download --dataset locomo
      - run: .ci/run

  bundles:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      # The verifier comes from the base branch, so that a pull request cannot change what checks its bundles.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: proposed
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install benchseal and bubblewrap
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          python -m pip install ./base
      - name: Verify and replay each new or changed bundle
        working-directory: proposed
        run: ../base/.github/check-bundles HEAD^
