# Signs and publishes the catalogue's index. A v* tag always means the catalogue, never the tool.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

# One at a time, so that each serial is compared with the release before it.
concurrency:
  group: release

env:
  # Picks the catalogue's last release from a list that also holds the tool's.
  NEWEST: map(select(.tagName | startswith("v"))) | max_by(.publishedAt).tagName // ""

jobs:
  sign:
    name: Judge and sign
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: signing
    permissions:
      contents: read
    outputs:
      previous: ${{ steps.previous.outputs.tag }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Require a tag on main
        run: git merge-base --is-ancestor HEAD refs/remotes/origin/main || { echo "::error::The tag is not on main."; exit 1; }

      - uses: ./.github/actions/setup

      # Only having no release at all skips the comparison. A failed request or a missing file stops the job.
      - name: Fetch the last release's index
        id: previous
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=$(gh release list --repo "$GITHUB_REPOSITORY" --exclude-drafts --limit 1000 --json tagName,publishedAt --jq "$NEWEST")
          if [[ -n $tag ]]; then
            gh release download "$tag" --repo "$GITHUB_REPOSITORY" --pattern index.json --output "$RUNNER_TEMP/previous.json"
            printf 'tag=%s\nindex=%s\n' "$tag" "$RUNNER_TEMP/previous.json" >> "$GITHUB_OUTPUT"
          fi

      - name: Judge the register and sign its index
        env:
          OUT: ${{ runner.temp }}/release
          PREVIOUS: ${{ steps.previous.outputs.index }}
          CATALOGUE_SIGNING_KEY: ${{ secrets.CATALOGUE_SIGNING_KEY }}
          COSIGN_PASSWORD: ${{ secrets.CATALOGUE_SIGNING_PASSWORD }}
          GH_TOKEN: ${{ github.token }}
        run: lfreview release --out "$OUT" --notes "$OUT/notes.md" ${PREVIOUS:+--previous "$PREVIOUS"}

      - name: Verify it as a client would
        if: hashFiles('catalogue.pub') != ''
        env:
          OUT: ${{ runner.temp }}/release
          PREVIOUS: ${{ steps.previous.outputs.index }}
        run: lfreview verify "$OUT/index.json" --key catalogue.pub ${PREVIOUS:+--previous "$PREVIOUS"}

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: index
          path: ${{ runner.temp }}/release
          if-no-files-found: error

  publish:
    name: Publish
    needs: sign
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: index

      # This job can be run again alone, after a newer index has gone out.
      - name: Require that nothing was released since the serial was compared
        env:
          GH_TOKEN: ${{ github.token }}
          COMPARED: ${{ needs.sign.outputs.previous }}
        run: |
          tag=$(gh release list --repo "$GITHUB_REPOSITORY" --exclude-drafts --limit 1000 --json tagName,publishedAt --jq "$NEWEST")
          [[ $tag == "$COMPARED" ]] || { echo "::error::Another release has gone out. Run all jobs again."; exit 1; }

      # gh keeps the release a draft until every file is uploaded.
      - name: Publish both files or neither
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" index.json index.json.sig --repo "$GITHUB_REPOSITORY"
          --verify-tag --latest --title "$GITHUB_REF_NAME" --notes-file notes.md
