# A tag such as v1.2.0 publishes the archives of .goreleaser.yaml, with that version's section of the changelog.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  ci:
    uses: ./.github/workflows/ci.yml
  release:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Take the release notes from the changelog
        run: |
          awk -v tag="$GITHUB_REF_NAME" '/^## / { inside = $2 == tag; next } inside' CHANGELOG.md >"$RUNNER_TEMP/notes.md"
          grep -q . "$RUNNER_TEMP/notes.md" || { echo "CHANGELOG.md has no section '## $GITHUB_REF_NAME'"; exit 1; }
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2 # as in .ci/setup.d/goreleaser.sh
          args: release --clean --release-notes ${{ runner.temp }}/notes.md
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
