name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: go install github.com/rhysd/actionlint/cmd/actionlint@latest
      # As root, the tests of confinement run both as root and as an ordinary user.
      - run: sudo env "PATH=$HOME/go/bin:$PATH" "RUSTUP_HOME=$HOME/.rustup" bash .ci/run
