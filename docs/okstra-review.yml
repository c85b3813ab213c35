# Copy to .github/workflows/, and set the two secrets. OWNER/okstra@COMMIT stands for your own copy of okstra on GitHub.
name: Okstra review

on: pull_request

concurrency:
  group: okstra-${{ github.event.pull_request.number }}
  cancel-in-progress: true

permissions:
  contents: write # only to resolve threads; with read, they are marked as fixed and stay open
  issues: read
  pull-requests: write
  actions: read # these two only for upload-sarif
  security-events: write

jobs:
  review:
    # A pull request from a fork gets no secrets. Do not switch to pull_request_target to change that.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install here what your tests need, so that the findings' checks can run.
      - uses: OWNER/okstra@COMMIT
        id: okstra
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.okstra.outputs.sarif-file != '' }}
        with:
          sarif_file: ${{ steps.okstra.outputs.sarif-file }}
