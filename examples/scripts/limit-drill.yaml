# Rehearses a usage limit without reaching one: a prompt is held, and goes after the recovery.
- type: workspace.new
  name: drill
  place: {kind: scratch}
  start: {run: {kind: agent}}
- wait: {type: session.state_changed, workspace: drill, data: {state: idle}}
  timeout_seconds: 120

- type: session.limit_hit
  session: drill
  data: {message: This is a drill.}
- {type: prompt.send, session: drill, text: Reply with one word.}
- wait: {type: prompt.held, workspace: drill, data: {reason: limited}}
- expect: {type: prompt.written, workspace: drill}
  count: 0

- {type: session.continue, session: drill}
- wait: {type: prompt.answered, workspace: drill}
  timeout_seconds: 120
- wait: {type: prompt.answered, workspace: drill}
  timeout_seconds: 120
- expect: {type: session.limit_ended, workspace: drill}

- {type: workspace.archive, workspace: drill}
- wait: {type: workspace.archived, workspace: drill}
