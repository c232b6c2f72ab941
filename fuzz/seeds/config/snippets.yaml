# snippets
lint: Run the linter.
migrate:
  description: "Check a \u0073chema"
  next: [test, commit]
  skill: db
  body: >-
    Apply it,
    then roll it back.
