name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/kjudge
          key: ci-${{ github.sha }}
          restore-keys: ci-
      - run: .ci/run
  sanitize:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/kjudge
          key: sanitize-${{ github.sha }}
          restore-keys: sanitize-
      - run: .ci/sanitize
  speed:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - id: kjudge
        uses: ./
        with:
          history-branch: kjudge-history
          arguments: --solution cpu
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: kjudge-reports
          path: ${{ steps.kjudge.outputs.reports }}
