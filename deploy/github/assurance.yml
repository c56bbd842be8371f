# Copy this to .github/workflows/, and set the two repository variables that it names. See docs/ci.md.
name: Assurance

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  assurance:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      TOOL_URL: ${{ vars.SEMAPRAX_GIT_URL }}
      TOOL_COMMIT: ${{ vars.SEMAPRAX_GIT_COMMIT }}
    steps:
      # For a pull request this is its merge into the base, which is the first parent.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 11
          persist-credentials: false

      # Whoever can write these can forge a verdict. A pull request can save any actions/cache
      # entry for its own later runs, so they come only from the run of a commit that was merged.
      - name: Restore the tools and the store
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          for commit in $(git rev-list --first-parent --skip 1 HEAD); do
            run=$(gh run list --repo "$GITHUB_REPOSITORY" --workflow "$GITHUB_WORKFLOW" --event push \
              --commit "$commit" --json databaseId --jq '.[0].databaseId // empty') || continue
            if [ -n "$run" ] && gh run download "$run" --repo "$GITHUB_REPOSITORY" \
              --name "semaprax-$TOOL_COMMIT" --dir "$RUNNER_TEMP/restored"; then
              tar -xzf "$RUNNER_TEMP/restored/semaprax.tar.gz" -C ~
              break
            fi
          done

      - name: Install the tools
        working-directory: ${{ runner.temp }}
        run: |
          [ ! -x ~/.cargo/bin/semaprax-server ] || exit 0
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "${TOOL_URL:?set the variable SEMAPRAX_GIT_URL}" \
            --rev "${TOOL_COMMIT:?set the variable SEMAPRAX_GIT_COMMIT}" semaprax-server semaprax-client
          semaprax-server provision

      - name: Check
        run: |
          semaprax-client check --format github

      # A label `accept:ID` lets an intended change to that function through.
      - name: Compare with the base
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          LABELS: ${{ toJSON(github.event.pull_request.labels.*.name) }}
        run: |
          mapfile -t accepted < <(jq -r '.[] | select(startswith("accept:")) | "--accept=" + .[7:]' <<<"$LABELS")
          semaprax-client diff --base-ref HEAD^1 "${accepted[@]}"

      # The verdicts are cached by now, and a failed gate was reported above.
      - name: Write the reports
        id: reports
        if: ${{ !cancelled() }}
        run: |
          for format in sarif html; do
            semaprax-client check --format "$format" --output "$RUNNER_TEMP/assurance.$format" || [ $? -eq 1 ]
          done
          semaprax-client stop
          # Code scanning ignores suppressions, and the upload makes fingerprints of its own.
          jq '.runs[].results |= map(select(.suppressions == []) | del(.partialFingerprints))' \
            "$RUNNER_TEMP/assurance.sarif" >"$RUNNER_TEMP/open.sarif"

      - name: Upload the SARIF
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/open.sarif
          category: semaprax

      - name: Upload the page
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        uses: actions/upload-artifact@v6
        with:
          name: assurance-report
          path: ${{ runner.temp }}/assurance.html

      - name: Pack the tools and the store
        id: pack
        if: ${{ !cancelled() && github.event_name == 'push' && steps.reports.outcome == 'success' }}
        run: |
          cd ~
          mkdir -p .cache/semaprax
          tar -czf "$RUNNER_TEMP/semaprax.tar.gz" .cargo/bin/semaprax-* .local/share/semaprax .cache/semaprax

      - name: Save the tools and the store
        if: ${{ !cancelled() && steps.pack.outcome == 'success' }}
        uses: actions/upload-artifact@v6
        with:
          name: semaprax-${{ env.TOOL_COMMIT }}
          path: ${{ runner.temp }}/semaprax.tar.gz
          retention-days: 30
