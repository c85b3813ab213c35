# Copy into .gitlab-ci.yml, and set these as masked CI/CD variables:
#   ANTHROPIC_API_KEY, CODEX_API_KEY
#   GITLAB_TOKEN    with the scope `api` and the role Developer; the job's own token cannot comment
#   OKSTRA_SOURCE   what pip should install: a wheel's address, or git+ and that of your copy of okstra
# Checks and Codex need user namespaces, which Docker gives only to a privileged runner.
okstra-review:
  image: condaforge/miniforge3
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
  interruptible: true
  resource_group: okstra-$CI_MERGE_REQUEST_IID
  timeout: 90 minutes
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -y -qq bubblewrap
    - conda install -y -q glab=1.91.0 nodejs=22
    # Away from the change's own .npmrc and Python modules.
    - (cd / && python3 -m venv /opt/okstra && /opt/okstra/bin/pip install --quiet "$OKSTRA_SOURCE")
    - (cd / && npm install --global @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3)
    - ln -s /opt/okstra/bin/okstra /usr/local/bin/
    # Install here what your tests need, so that the findings' checks can run.
  script:
    - okstra review --pr "$CI_MERGE_REQUEST_IID" --comment --fail-on high --max-calls 30
