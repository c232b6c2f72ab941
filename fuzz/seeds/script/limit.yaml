- {type: session.limit_hit, session: b, data: {message: A drill, resets_at: "2027-02-01T10:00:00Z"}}
- type: prompt.send
  session: s2
  text: Reply with one word.
- wait: {type: prompt.answered, workspace: a}
  timeout_seconds: 1.5
- {type: prompt.release, prompt: last}
- expect: {type: "prompt.*", origin: script, data: {reason: limited}}
  count: 0
- {type: workspace.close, workspace: b}
- {type: workspace.undo}
