//! What the demo shows, as data: its repositories, and each agent's job.

use muster_client::AgentState;

pub struct Repository {
    pub name: &'static str,
    /// Paths and contents.
    pub files: &'static [(&'static str, &'static str)],
}

pub struct Job {
    pub repository: &'static str,
    pub workspace: &'static str,
    pub agent: &'static str,
    /// A scripted agent that gets this prompt plays the job.
    pub prompt: &'static str,
    /// What the agent says that it did, each with its result.
    pub steps: &'static [(&'static str, &'static str)],
    /// What it does after those. Empty to answer at once.
    pub directive: &'static str,
    pub answer: &'static str,
    /// Where the directive leaves it.
    pub state: AgentState,
    /// A path in the worktree, and its new content.
    pub edit: (&'static str, &'static str),
    pub extra: Option<Extra>,
}

pub enum Extra {
    /// A shell below the agent, which runs this line.
    Shell(&'static str),
    /// A second prompt, which the agent's state holds back.
    Prompt(&'static str),
}

pub const REPOSITORIES: &[Repository] = &[
    Repository {
        name: "api",
        files: &[
            ("src/login.py", "def after_login(request):\n    return redirect(request.referrer)\n"),
            ("src/limits.py", "REQUESTS_PER_MINUTE = None\n"),
            ("src/orders.py", "def orders(db):\n    return db.orders.all()\n"),
        ],
    },
    Repository {
        name: "infra",
        files: &[("database.tf", "module \"database\" {\n  postgres = 15\n}\n")],
    },
    Repository {
        name: "storefront",
        files: &[
            ("theme.css", ":root { color-scheme: light; }\n"),
            ("checkout.test.js", "await sleep(500);\nexpect(total()).toBe(42);\n"),
        ],
    },
];

/// The demo opens on the first.
pub const JOBS: &[Job] = &[
    Job {
        repository: "api",
        workspace: "fix-login-loop",
        agent: "claude",
        prompt: "Signing in loops back to /login. Find out why, fix it and commit.",
        steps: &[
            ("Read src/login.py", "It redirects to the referrer, which is /login itself"),
            ("Edit src/login.py", "Follows ?next= instead, if that is a page of ours"),
        ],
        directive: "RUN git commit -am 'Stop the login loop'",
        answer: "Committed. Signing in now leads to the page that was asked for.",
        state: AgentState::Waiting,
        edit: (
            "src/login.py",
            "def after_login(request):\n    page = request.args.get(\"next\", \"/\")\n    \
             return redirect(page if is_local(page) else \"/\")\n",
        ),
        extra: Some(Extra::Shell("git diff")),
    },
    Job {
        repository: "api",
        workspace: "rate-limits",
        agent: "codex",
        prompt: "Limit each API key to 600 requests a minute.",
        steps: &[("Edit src/limits.py", "Sets the limit; running the load test next")],
        directive: "SLOW 600",
        answer: "A key now gets 429 after 600 requests in a minute.",
        state: AgentState::Working,
        edit: ("src/limits.py", "REQUESTS_PER_MINUTE = 600\n"),
        extra: None,
    },
    Job {
        repository: "api",
        workspace: "paginate-orders",
        agent: "claude",
        prompt: "GET /orders returns every row. Paginate it.",
        steps: &[("Edit src/orders.py", "Takes a cursor, and returns 50 rows")],
        directive: "",
        answer: "Orders come 50 at a time. Pass the last id as `after` for the next page.",
        state: AgentState::Idle,
        edit: (
            "src/orders.py",
            "def orders(db, after=0):\n    return db.orders.after(after).limit(50)\n",
        ),
        extra: None,
    },
    Job {
        repository: "infra",
        workspace: "postgres-17",
        agent: "claude",
        prompt: "Move the database to Postgres 17, and write down how to roll back.",
        steps: &[("Edit database.tf", "15 becomes 17")],
        directive: "LIMIT 7200",
        answer: "",
        state: AgentState::Limited,
        edit: ("database.tf", "module \"database\" {\n  postgres = 17\n}\n"),
        extra: Some(Extra::Prompt("Then check the extensions' versions.")),
    },
    Job {
        repository: "storefront",
        workspace: "dark-mode",
        agent: "claude",
        prompt: "Add a dark theme that follows the system setting.",
        steps: &[("Edit theme.css", "Allows both schemes; checking contrast next")],
        directive: "SLOW 90",
        answer: "Every page follows the system's light or dark setting.",
        state: AgentState::Working,
        edit: ("theme.css", ":root { color-scheme: light dark; }\n"),
        extra: None,
    },
    Job {
        repository: "storefront",
        workspace: "flaky-checkout",
        agent: "codex",
        prompt: "The checkout test fails one run in ten. Make it reliable.",
        steps: &[("Read checkout.test.js", "It sleeps for 500 ms and hopes")],
        directive: "",
        answer: "The test now waits for the cart to load, however long that takes.",
        state: AgentState::Idle,
        edit: ("checkout.test.js", "await cartLoaded();\nexpect(total()).toBe(42);\n"),
        extra: None,
    },
];

pub fn job_for(prompt: &str) -> Option<&'static Job> {
    JOBS.iter().find(|job| job.prompt == prompt)
}
