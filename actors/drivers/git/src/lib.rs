//! Internal to muster: repositories and worktrees, through the git program.
