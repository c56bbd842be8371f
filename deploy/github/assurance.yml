# Copy this to .github/workflows/, and set the two repository variables that it names. See docs/ci.md.
name: Assurance

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]

permissions:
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
      - name: Restore the tools
        id: tools
        uses: actions/cache/restore@v5
        with:
          path: |
            ~/.cargo/bin/semaprax-*
            ~/.local/share/semaprax
          key: semaprax-tools-${{ runner.os }}-${{ runner.arch }}-${{ env.TOOL_COMMIT }}

      - name: Install the tools
        if: steps.tools.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "${TOOL_URL:?set the variable SEMAPRAX_GIT_URL}" \
            --rev "${TOOL_COMMIT:?set the variable SEMAPRAX_GIT_COMMIT}" semaprax-server semaprax-client
          semaprax-server provision

      - name: Save the tools
        if: steps.tools.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: |
            ~/.cargo/bin/semaprax-*
            ~/.local/share/semaprax
          key: ${{ steps.tools.outputs.cache-primary-key }}

      # For a pull request this is its merge into the base, which is the first parent.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: Restore the store
        id: store
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/semaprax
          key: semaprax-store-${{ env.TOOL_COMMIT }}-${{ github.sha }}
          restore-keys: semaprax-store-${{ env.TOOL_COMMIT }}-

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

      - name: Upload the SARIF
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/assurance.sarif
          category: semaprax

      - name: Upload the page
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        uses: actions/upload-artifact@v6
        with:
          name: assurance-report
          path: ${{ runner.temp }}/assurance.html

      # Whoever can write the store can forge a verdict, so no pull request saves it.
      - name: Save the store
        if: ${{ !cancelled() && github.event_name == 'push' && steps.store.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/semaprax
          key: ${{ steps.store.outputs.cache-primary-key }}
