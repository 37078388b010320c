# Builds and tests the wheels, as the table `tool.cibuildwheel` of pyproject.toml describes.
name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Put zig on the path, since Microsoft's compiler lacks vector extensions
        if: runner.os == 'Windows'
        shell: bash
        run: |
          python -m pip install "ziglang~=0.17.1"
          python -c "import ziglang; print(ziglang.__path__[0])" >>"$GITHUB_PATH"
      - run: python -m pip install "cibuildwheel~=4.4"
      - run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error
