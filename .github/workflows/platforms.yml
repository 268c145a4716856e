# The README's two commands, on each system that Roomkeep is meant for. This workflow has not been run yet.
name: platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: ['20.19', '24']
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - name: npm start
        run: node test/install/smoke.js
      - name: npm test
        # With CI set, a suite that needs Redis or Chromium would fail where it is skipped on a user's machine.
        shell: bash
        run: CI= npm test
