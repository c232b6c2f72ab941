# Für später
setup: {default_agent: helper, default_profile: work}
agents:
  helper:
    command: /opt/helper
    args: [--retries, 3, 3.10, '', no]
    ready_patterns: ["helper>"]
    models: {default: S, tiers: [{alias: S, args: [--small]}]}
profiles:
  work: {config_dir: /nowhere/work, roots: [/code/work]}
ui:
  terminal_new_layout: split  # or tabs
  credit_recovery_prompt: |
    Go on, 続けて
terminal: {record: off, stale_report_ms: 2_500}
github:
  repositories: [acme/api]
worktree:
  env: &env {PORT: '${MUSTER_PORT}'}
repos:
  acme/shop: {env: *env, branch_prefix: feature/}
