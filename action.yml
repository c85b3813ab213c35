name: Okstra review
description: Have several coding agents review a pull request, prove their findings, and comment on the lines.

inputs:
  anthropic-api-key:
    description: The key for Claude Code, which is installed only if this is given.
    default: ""
  openai-api-key:
    description: The key for Codex, which is installed only if this is given.
    default: ""
  github-token:
    description: Reads the pull request and its issues, and comments.
    default: ${{ github.token }}
  pull-request:
    description: The number of the pull request.
    default: ${{ github.event.pull_request.number }}
  fail-on:
    description: Fail for a finding of this severity or worse. If it is empty, findings do not fail the job.
    default: high
  max-calls:
    description: The most calls to agents that one review may make.
    default: "30"
  comment:
    description: Whether to post the result on the pull request, true or false.
    default: "true"
  arguments:
    description: More arguments for `okstra review`, one a line, such as --workers=claude,codex.
    default: ""

outputs:
  sarif-file:
    description: The findings as SARIF. It is empty if the review wrote no report.
    value: ${{ steps.review.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Check the inputs
      shell: bash
      env:
        HAS_A_KEY: ${{ inputs.anthropic-api-key != '' || inputs.openai-api-key != '' }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        COMMENT: ${{ inputs.comment }}
      run: |
        refuse() { echo "::error::$1"; exit 2; }
        [ "$RUNNER_OS" = Linux ] || refuse "This action needs Ubuntu. Use runs-on: ubuntu-24.04."
        [ "$HAS_A_KEY" = true ] || refuse "Give anthropic-api-key or openai-api-key. A fork's pull request gets no secrets."
        [ -n "$PULL_REQUEST" ] || refuse "There is no pull request. Run on pull_request, or give pull-request."
        [[ $COMMENT =~ ^(true|false)$ ]] || refuse "comment is true or false."

    - name: Let the sandboxes start
      # Ubuntu 24.04 blocks user namespaces. Without them Codex can read no file, and no check can run.
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap python3-venv
        if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - name: Install okstra and the agents
      shell: bash
      working-directory: ${{ runner.temp }} # away from the change's own .npmrc and Python modules
      env:
        WITH_CLAUDE: ${{ inputs.anthropic-api-key != '' }}
        WITH_CODEX: ${{ inputs.openai-api-key != '' }}
      run: |
        # The system's Python, since the one on PATH is the project's, and may be too old.
        /usr/bin/python3 -m venv okstra/python
        okstra/python/bin/pip install --quiet --constraint "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"
        agents=()
        if [ "$WITH_CLAUDE" = true ]; then agents+=(@anthropic-ai/claude-code@2.1.358); fi
        if [ "$WITH_CODEX" = true ]; then agents+=(@openai/codex@0.177.3); fi
        npm install --prefix okstra/agents "${agents[@]}"

    - name: Review
      id: review
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        CODEX_API_KEY: ${{ inputs.openai-api-key }}
        GH_TOKEN: ${{ inputs.github-token }}
        GH_ENTERPRISE_TOKEN: ${{ github.server_url != 'https://github.com' && inputs.github-token || '' }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        FAIL_ON: ${{ inputs.fail-on }}
        MAX_CALLS: ${{ inputs.max-calls }}
        COMMENT: ${{ inputs.comment }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        # Okstra's own Python stays off PATH, where checks must find the project's.
        okstra="$RUNNER_TEMP/okstra/python/bin/okstra"
        export PATH="$RUNNER_TEMP/okstra/agents/node_modules/.bin:$PATH"
        flags=(--pr "$PULL_REQUEST")
        if [ -n "$FAIL_ON" ]; then flags+=(--fail-on "$FAIL_ON"); fi
        if [ -n "$MAX_CALLS" ]; then flags+=(--max-calls "$MAX_CALLS"); fi
        if [ "$COMMENT" = true ]; then flags+=(--comment); fi
        while read -r line; do
          if [ -n "$line" ]; then flags+=("$line"); fi
        done <<< "$ARGUMENTS"

        status=0
        "$okstra" review "${flags[@]}" || status=$?
        if [ "$status" != 2 ] && "$okstra" report --format sarif --output "$RUNNER_TEMP/okstra.sarif"; then
          echo "sarif-file=$RUNNER_TEMP/okstra.sarif" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
