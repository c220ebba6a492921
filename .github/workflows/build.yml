name: Build

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --component clippy,rustfmt && rustup default stable

      - if: runner.os == 'Linux'
        uses: actions/setup-node@v5
        with:
          node-version: 26
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - name: Lint and test everything
        if: runner.os == 'Linux'
        run: .ci/run
        env:
          # Ubuntu's Chromium is a snap.
          CONSORT_CHROMIUM: /usr/bin/google-chrome

      # The other crates' tests are held against Debian's programs and files.
      - name: Test what needs no other program
        if: runner.os != 'Linux'
        run: cargo test --locked -p consort-dsp -p consort-core -p consort-effects -p consort-instruments -p consort-link -p consort-plugin

      - run: cargo xtask bundle
      - run: cargo xtask package
      - uses: actions/upload-artifact@v4
        with:
          name: consort-${{ runner.os }}
          path: target/package
      - uses: actions/upload-artifact@v4
        with:
          name: demo-${{ runner.os }}
          path: target/bundled/demo.wav

  same-samples:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: demo-*
      - name: Each system's plugin has played the same demo
        run: cmp demo-Linux/demo.wav demo-Windows/demo.wav && cmp demo-Linux/demo.wav demo-macOS/demo.wav
