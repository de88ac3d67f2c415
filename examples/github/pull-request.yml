# Tests the mutants on a pull request's changed lines, and marks the survivors in its diff.
name: Mutation testing

on: pull_request

permissions:
  contents: read

jobs:
  mutare:
    runs-on: ubuntu-latest
    env:
      MIX_ENV: test
      # Out of deps, so that the cache holds the built library and not cargo's intermediate files.
      CARGO_TARGET_DIR: /tmp/cargo-target
    steps:
      - uses: actions/checkout@v4
        with:
          # --since needs the merge base.
          fetch-depth: 0
      - uses: erlef/setup-beam@v1
        id: beam
        with:
          elixir-version: "1.19"
          otp-version: "28"
      # deps holds Mutare's built Rust library, so cargo runs only when the cache is cold.
      - uses: actions/cache@v4
        with:
          path: |
            deps
            _build
          key: mutare-${{ steps.beam.outputs.otp-version }}-${{ steps.beam.outputs.elixir-version }}-${{ hashFiles('mix.lock') }}
      - run: mix deps.get
      - name: Test the changed lines
        run: mix mutare --since "origin/$GITHUB_BASE_REF" --min-score 80 --report github --report markdown:mutare.md
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('mutare.md') != '' }}
        run: cat mutare.md >> "$GITHUB_STEP_SUMMARY"
