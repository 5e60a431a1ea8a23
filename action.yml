name: Install lfreview
description: Puts the published lfreview of this action's own version on PATH, once its checksum and attestation hold.

runs:
  using: composite
  steps:
    - name: Download and verify it
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository || github.repository }}
      run: | # zizmor: ignore[github-env] only the runner's own temporary folder is written
        case $RUNNER_OS-$RUNNER_ARCH in
          Linux-X64) name=lfreview-x86_64-unknown-linux-gnu ;;
          Linux-ARM64) name=lfreview-aarch64-unknown-linux-gnu ;;
          macOS-X64) name=lfreview-x86_64-apple-darwin ;;
          macOS-ARM64) name=lfreview-aarch64-apple-darwin ;;
          *) echo "::error::No lfreview is published for $RUNNER_OS on $RUNNER_ARCH. Use Linux or macOS."; exit 1 ;;
        esac
        tag=lfreview-v$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        cd "$(mktemp -d "$RUNNER_TEMP/lfreview.XXXXXX")"
        gh release download "$tag" --repo "$REPOSITORY" --pattern "$name.tar.gz*"
        shasum -a 256 --check "$name.tar.gz.sha256"
        gh attestation verify "$name.tar.gz" --repo "$REPOSITORY" --source-ref "refs/tags/$tag" \
          --signer-workflow "$REPOSITORY/.github/workflows/binaries.yml" --deny-self-hosted-runners
        tar -xzf "$name.tar.gz"
        echo "$PWD/$name" >> "$GITHUB_PATH"
