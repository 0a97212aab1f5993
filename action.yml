name: samelake
description: Check that Iceberg and Paimon writers and readers reach the same tables
branding:
  icon: database
  color: blue

inputs:
  paths:
    description: Folders to check, one on each line. The first is the repository that gets the annotations.
    default: .
  fail-on:
    description: "The lowest level that fails the step: error, warning, note or never"
    default: error
  args:
    description: More arguments for `samelake check`, separated by white space
    default: ""
  upload-sarif:
    description: "Whether to upload the findings to code scanning, which needs `security-events: write`"
    default: "false"

outputs:
  sarif-file:
    description: The path of the SARIF report
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Look for an installed samelake
      id: find
      shell: bash
      run: |
        if ! command -v samelake; then
          cd "$GITHUB_ACTION_PATH"
          sources=$(find Cargo.toml Cargo.lock src rules -type f | LC_ALL=C sort | git hash-object --stdin-paths)
          echo "build-key=samelake-$RUNNER_OS-$RUNNER_ARCH-$(git hash-object --stdin <<<"$sources")" >>"$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/samelake/bin" >>"$GITHUB_PATH"
        fi

    - name: Restore an earlier build
      id: cache
      if: steps.find.outputs.build-key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/samelake
        key: ${{ steps.find.outputs.build-key }}

    - name: Build samelake
      if: steps.find.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --no-default-features --path . --root "$RUNNER_TEMP/samelake" --target-dir "$RUNNER_TEMP/samelake-build"

    # Saved now, because a job that fails on a finding runs no post step that would save it.
    - name: Keep the build
      if: steps.find.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/samelake
        key: ${{ steps.find.outputs.build-key }}

    - name: Check
      id: check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
      run: |
        set -o noglob
        reports=$(mktemp -d "$RUNNER_TEMP/samelake-reports.XXXXXX")
        command=(samelake check --format github --fail-on "$FAIL_ON")
        command+=(--output "sarif=$reports/samelake.sarif" --output "markdown=$reports/summary.md")
        for word in $ARGS; do command+=("$word"); done
        command+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then command+=("$path"); fi
        done <<<"$PATHS"
        status=0
        "${command[@]}" || status=$?
        if [ -f "$reports/summary.md" ]; then cat "$reports/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
        # The report of a failed run is incomplete, and uploading it would close real alerts.
        if [ "$status" -le 1 ]; then echo "sarif-file=$reports/samelake.sarif" >>"$GITHUB_OUTPUT"; fi
        exit "$status"

    - name: Upload SARIF
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        category: samelake
