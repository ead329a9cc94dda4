name: Test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm
      options: --privileged # the host's sandbox needs user namespaces
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 } # tests run earlier releases
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - run: git config --global --add safe.directory "$PWD" && bash .ci/run

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 } # tests run earlier releases
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: pip install -e ".[dev]"
      - run: pytest -n 2 -m "not real_host"

  windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: pip install -e ".[semantic]" hypothesis pytest pytest-xdist
      - run: pytest -n 2 -m "not real_host" "@tests/on-windows.txt"
