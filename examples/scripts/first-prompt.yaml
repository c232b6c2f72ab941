# Starts the default agent in a worktree of this repository, and checks that a prompt is answered.
# It calls the agent's model once.
- type: workspace.new
  name: smoke
  place: {kind: worktree, folder: .}
  start: {run: {kind: agent}, prompt: Reply with one word.}

- wait: {type: prompt.answered, workspace: smoke}
  timeout_seconds: 120
- expect: {type: prompt.submitted, workspace: smoke}
  count: 1

- {type: workspace.archive, workspace: smoke}
- expect: {type: session.closed, workspace: smoke}
- wait: {type: workspace.archived, workspace: smoke}
