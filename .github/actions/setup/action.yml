name: Set up lfreview
description: Puts the checked-out lfreview on PATH, and installs the judge that targets.toml names.

inputs:
  cached:
    description: Take both from a recent sweep that built the same sources. Needs `actions:read`.
    default: "false"

outputs:
  key:
    description: The artifact name under which this build is cached.
    value: ${{ steps.place.outputs.key }}

runs:
  using: composite
  steps:
    - name: Choose the folder and the key
      id: place
      shell: bash
      run: | # zizmor: ignore[github-env] only the runner's own temporary folder is written
        mkdir -p "$RUNNER_TEMP/checker"
        echo "$RUNNER_TEMP/checker/bin" >> "$GITHUB_PATH"
        echo "XDG_DATA_HOME=$RUNNER_TEMP/checker/data" >> "$GITHUB_ENV"
        sources=$(git ls-tree HEAD src assets Cargo.toml Cargo.lock targets.toml .github/actions | git hash-object --stdin)
        echo "key=checker-$RUNNER_OS-$RUNNER_ARCH-$sources" >> "$GITHUB_OUTPUT"

    # Not actions/cache: a pull request's run reads what its earlier commits saved there, so one that edited
    # the workflow could leave a false checker for an innocent-looking head. No fork can cause these events.
    - name: Take them from a sweep of main
      id: restore
      if: inputs.cached == 'true'
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        KEY: ${{ steps.place.outputs.key }}
      run: |
        trusted='[.workflow_runs[] | select(.event | IN("push", "schedule", "workflow_dispatch")) | .id][:3][]'
        for run in $(gh api "repos/$GITHUB_REPOSITORY/actions/workflows/sweep.yml/runs?branch=main" --jq "$trusted"); do
          if gh run download "$run" --repo "$GITHUB_REPOSITORY" --name "$KEY" --dir "$RUNNER_TEMP/$run"; then
            tar -xf "$RUNNER_TEMP/$run/checker.tar" -C "$RUNNER_TEMP/checker"
            echo "hit=true" >> "$GITHUB_OUTPUT"
            break
          fi
        done

    # A catalogue that does not hold lfreview's source replaces this step with the published action.
    - name: Build the checker
      if: steps.restore.outputs.hit != 'true'
      shell: bash
      run: cargo install --locked --path . --root "$RUNNER_TEMP/checker" --target-dir "$RUNNER_TEMP/target"

    # A job that found nothing cached installs it only if it has a plugin to judge.
    - name: Install the judge
      if: inputs.cached != 'true'
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
      run: lfreview tools enable lemonfiber
