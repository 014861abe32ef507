name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: linux-x86_64, runner: ubuntu-22.04}
          - {name: linux-aarch64, runner: ubuntu-22.04-arm}
          - {name: macos-x86_64, runner: macos-15-intel}
          - {name: macos-aarch64, runner: macos-15}
          - {name: windows-x86_64, runner: windows-latest}
    runs-on: ${{ matrix.runner }}
    continue-on-error: ${{ startsWith(matrix.name, 'windows') }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo install --locked --no-track --path . --root scaletop
      - name: Try it, and pack it
        run: |
          scaletop/bin/scaletop --demo get
          scaletop/bin/scaletop man > scaletop/scaletop.1
          for shell in bash zsh fish; do scaletop/bin/scaletop completion "$shell" > "scaletop/completion.$shell"; done
          cp README.md LICENSE scaletop/
          tar -czf "scaletop-${{ matrix.name }}.tar.gz" scaletop
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: scaletop-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum ./*.tar.gz > SHA256SUMS && gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
