# For a tag such as v0.1.0: a wheel and a bare binary for each platform, and their hashes.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-latest, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: macos-latest, target: x86_64-apple-darwin}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014" # glibc 2.17
          args: --release --locked --out dist
      - name: Put the bare binary beside its wheel
        shell: bash
        run: |
          mkdir assets
          cp dist/*.whl assets/
          cp "target/$TARGET/release/wheelgrid$SUFFIX" "assets/wheelgrid-$TARGET$SUFFIX"
        env:
          TARGET: ${{ matrix.target }}
          SUFFIX: ${{ matrix.suffix }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: assets

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          sha256sum -- wheelgrid-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes SHA256SUMS wheelgrid-*
        env:
          GH_TOKEN: ${{ github.token }}
