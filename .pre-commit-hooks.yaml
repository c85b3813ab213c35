- id: okstra-review
  name: okstra review
  description: Have several coding agents review what is staged. It runs the okstra and the agents that you installed.
  entry: okstra review --staged --allow-empty
  args: [--quick, --fail-on, high]
  # In an environment of pre-commit's making, checks would find its Python in place of the project's.
  language: system
  pass_filenames: false
  always_run: true # pre-commit counts no deleted file, and would skip a commit that only deletes
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
