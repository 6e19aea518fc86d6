name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 20

      - name: Install what the tests need on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends tmux less procps zsh tini dumb-init openssh-client
          # Ubuntu keeps user namespaces from ordinary users. The tests of PID 1 and hidepid need one.
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install what the tests need on macOS
        if: runner.os == 'macOS'
        run: brew install tmux

      - run: make test
      - run: make test-tracker
        if: runner.os == 'Linux'
