# Copy to .github/workflows/. Set the two secrets, and the variable OKSTRA_SOURCE to what pip should install.
name: Okstra review

on: pull_request

concurrency:
  group: okstra-${{ github.event.pull_request.number }}
  cancel-in-progress: true

permissions:
  actions: read # for upload-sarif, in a private repository
  contents: read
  pull-requests: write
  security-events: write

jobs:
  review:
    # A pull request from a fork gets no secrets. Do not switch to pull_request_target to change that.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Let the sandboxes start
        # The runner's Ubuntu blocks user namespaces. Without them Codex can read no file, and no check can run.
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install okstra and the agents
        working-directory: ${{ runner.temp }} # away from the change's own .npmrc and pip settings
        env:
          OKSTRA_SOURCE: ${{ vars.OKSTRA_SOURCE }}
        run: |
          pip install "$OKSTRA_SOURCE"
          npm install --global @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          GH_TOKEN: ${{ github.token }}
          PR: ${{ github.event.pull_request.number }}
        run: okstra review --pr "$PR" --comment --fail-on high --max-calls 30
      - name: Write SARIF
        id: sarif
        if: ${{ !cancelled() }}
        run: okstra report --format sarif --output "$RUNNER_TEMP/okstra.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        with:
          sarif_file: ${{ runner.temp }}/okstra.sarif
