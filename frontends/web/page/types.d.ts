// The parts of the API's replies that the page reads. `muster web --openapi` has them whole.

interface Problem {
  message: string;
  causes: string[];
  hint: string | null;
}

interface Receipt {
  prompt: string;
  status: string;
  reason: string | null;
  hold: string | null;
  text: string;
}

interface Session {
  id: string;
  workspace: string;
  agent: string | null;
  command: string[] | null;
  profile: string | null;
  model: string | null;
  state: string;
  since: string;
  evidence: string;
  needs_you: boolean;
  stopping: boolean;
  pid: number | null;
  terminal: string;
  limit: { message: string; resets_at: string | null } | null;
  last_error: string | null;
  exit_code: number | null;
  exit_signal: number | null;
  problem: Problem | null;
  prompts: Receipt[];
}

interface Workspace {
  workspace: string;
  branch: string | null;
  state: string;
  pinned: boolean;
  missing: boolean;
  token?: string | null;
  task?: string | null;
}

interface Task {
  task: string;
  title: string;
}

interface Fleet {
  at: string;
  workspaces: Workspace[];
  sessions: Session[];
  tasks: Task[];
}

type Change =
  | ({ type: "workspace" } & Workspace)
  | { type: "workspace_gone"; workspace: string }
  | ({ type: "task" } & Task)
  | { type: "task_gone"; task: string }
  | ({ type: "session" } & Session)
  | { type: "session_gone"; session: string };

interface Span {
  state: string;
  since: string;
  until: string | null;
}

interface Lane {
  session: string;
  workspace: string;
  agent: string | null;
  spans: Span[];
}

interface Timeline {
  since: string;
  lanes: Lane[];
}

type Ink = number | [number, number, number];

interface Run {
  text: string;
  fg?: Ink;
  bg?: Ink;
  styles?: string[];
}

interface Picture {
  columns: number;
  height: number;
  rows: { index: number; runs: Run[] }[];
  cursor: [number, number] | null;
}

interface Tokens {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}

interface Listed {
  agent: string;
  profile: string | null;
  conversation: string;
  session: string | null;
  title: string;
  cwd: string | null;
  model: string | null;
  activity: string;
  last_activity: string;
  messages: number;
  tokens: Tokens;
  cost_usd: number | null;
}

interface Said {
  role: string;
  tool: string | null;
  text: string;
}

interface Transcript {
  about: Listed;
  first: number;
  entries: Said[];
}

interface Spending {
  total: Tokens;
  cost_usd: number | null;
  unpriced_models: string[];
  rows: { key: string | null; tokens: Tokens; cost_usd: number | null }[];
}

/** What an element may hold. A string is always text. */
type Content = Node | string | false | null | undefined | Content[];
