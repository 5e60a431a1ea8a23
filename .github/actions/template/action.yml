name: Check the plugin template
description: Judges the repository that authors copy. Run the setup action first.

runs:
  using: composite
  steps:
    # Authors run releases, so only a release has to read the template as it is.
    - name: Use the template's own judge while the catalogue's is a commit
      id: target
      shell: bash
      run: |
        if grep -q '^commit' targets.toml; then echo "own=yes" >> "$GITHUB_OUTPUT"; fi

    - name: Judge it
      shell: bash
      env:
        TEMPLATE: https://github.com/lemonfiber/plugin-template
        OWN: ${{ steps.target.outputs.own }}
        GH_TOKEN: ${{ github.token }}
      run: lfreview check "$TEMPLATE" --to main --judge pinned ${OWN:+--own-target}
