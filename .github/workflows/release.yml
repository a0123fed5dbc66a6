name: Release

on:
  push:
    tags: ["v*"]
  # A trial: it builds and tries the packages, and neither attests nor releases them.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    name: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux-x86_64, os: ubuntu-24.04 }
          - { system: linux-x86_64-musl, os: ubuntu-24.04, musl: x86_64-unknown-linux-musl }
          - { system: linux-aarch64, os: ubuntu-24.04-arm }
          - { system: linux-aarch64-musl, os: ubuntu-24.04-arm, musl: aarch64-unknown-linux-musl }
          - { system: macos-aarch64, os: macos-15 }
          - { system: macos-x86_64, os: macos-15-intel }
          - { system: windows-x86_64, os: windows-2025 }
          - { system: windows-aarch64, os: windows-11-arm }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      MUSL_TARGET: ${{ matrix.musl }}
      # The wheels' tags name this release.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Install the tools of the smoke test
        run: |
          python -m venv "$RUNNER_TEMP/tools"
          if [ "$RUNNER_OS" = Windows ]; then bin=Scripts; else bin=bin; fi
          "$RUNNER_TEMP/tools/$bin/pip" install --quiet pipx==1.21.8 uv==0.14.0
          echo "$RUNNER_TEMP/tools/$bin" >>"$GITHUB_PATH"
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        if: runner.os == 'Linux'
        with:
          init-shell: none
      - name: Install what the bare roots take
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: matrix.musl
        run: rustup target add "$MUSL_TARGET"
      - run: python dev/release/build.py ${MUSL_TARGET:+--musl}
      - run: python dev/release/smoke.py
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.system }}
          path: target/dist
          if-no-files-found: error

  # It alone can sign and write, and it runs no code of the build. A system whose smoke test has failed
  # has left no packages, and does not hold up the others.
  draft:
    needs: packages
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - name: Check the sums, and that the tag names this version
        working-directory: dist
        run: sha256sum --check --strict "glovebox-${GITHUB_REF_NAME#v}"-*.sha256
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-path: dist/*
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." dist/*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
