# A tag such as v1.2.3 makes a draft release with a tarball for each platform, and a .deb for Linux.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The oldest Ubuntu, since a binary needs the glibc that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: scripts/licences
      - run: cargo install --locked --path . --root "$RUNNER_TEMP"
      - name: Check the version, and a new project
        run: |
          cd "$RUNNER_TEMP"
          test "$(bin/deploy --version)" = "deploy ${GITHUB_REF_NAME#v}"
          bin/deploy init site
          bin/deploy check site/inventory.lua
      - run: DEPLOY=$RUNNER_TEMP/bin/deploy scripts/demo
        if: runner.os == 'Linux'
      - run: scripts/bundle tar "$RUNNER_TEMP/bin/deploy" dist
      - run: scripts/bundle deb "$RUNNER_TEMP/bin/deploy" dist
        if: runner.os == 'Linux'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- deploy* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- deploy* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
