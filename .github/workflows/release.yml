name: Release
on:
  push:
    tags: ['v*']
  workflow_dispatch:
permissions:
  contents: read
env:
  QT_VERSION: 6.8.3

jobs:
  linux-and-windows:
    strategy:
      matrix:
        system: [linux, windows]
    runs-on: ubuntu-24.04
    # The oldest system that the .deb and the tarball are meant for. The Windows packages are cross-compiled on it.
    container: debian:12
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates libc6-dev
      - uses: mamba-org/setup-micromamba@v2
      - run: installer/linux/install-toolchain /opt/toolchain && echo /opt/toolchain/bin >>"$GITHUB_PATH"
      - run: ./dev test
      - run: ./dev package ${{ matrix.system }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: build/packages/matchbench*
          if-no-files-found: error

  macos:
    # libc++ has std::stop_token from Xcode 26.
    runs-on: macos-26
    steps:
      - uses: actions/checkout@v4
      - uses: jurplel/install-qt-action@v4
        with:
          version: ${{ env.QT_VERSION }}
      - run: brew install ninja redis mosquitto nats-server
      - run: cmake --preset pinned '-DCMAKE_OSX_ARCHITECTURES=arm64;x86_64'
      - run: cmake --build build
      - run: PATH="$(brew --prefix)/sbin:$PATH" ctest --test-dir build --output-on-failure
      - run: cpack --config build/CPackConfig.cmake
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: build/packages/matchbench*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [linux-and-windows, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" matchbench*
        env:
          GH_TOKEN: ${{ github.token }}
