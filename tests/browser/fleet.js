// A throwaway home with scripted agents, `muster web` on it, and a browser. No real agent can be
// found there, and nothing is left running.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** Nothing takes this long, even on a machine that is doing much else. */
const PATIENCE_MS = 90_000;
const TARGET = process.env.CARGO_TARGET_DIR ?? path.join(import.meta.dirname, "../../target");
const MUSTER = path.resolve(TARGET, "debug/muster");

/** @param {string} program */
function which(program) {
  return execFileSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).trim();
}

export function launchBrowser() {
  return chromium.launch({
    executablePath: which(process.env.CHROMIUM ?? "chromium"),
    // Chromium has no sandbox for root.
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"],
  });
}

export class Fleet {
  root = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "muster-page-")));
  env = {
    HOME: path.join(this.root, "user"),
    MUSTER_HOME: path.join(this.root, "muster"),
    PATH: path.join(this.root, "bin"),
    SHELL: path.join(this.root, "bin/shell"),
    SCRIPTED_LOG: path.join(this.root, "scripted.jsonl"),
    GIT_CONFIG_NOSYSTEM: "1",
    LANG: "C.UTF-8",
    TZ: "UTC",
  };
  repository = path.join(this.root, "shop");
  address = { url: "", token: "", link: "" };
  /** @type {string[]} Whatever a page threw, was refused by its policy, or asked of another site. */
  faults = [];
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #server;
  /** @type {import("playwright-core").BrowserContext[]} */
  #contexts = [];

  constructor() {
    for (const folder of [this.env.HOME, this.env.PATH, this.repository]) fs.mkdirSync(folder);
    for (const tool of ["basename", "cat", "env", "git", "sed", "sh", "uname"]) {
      fs.symlinkSync(which(tool), path.join(this.env.PATH, tool));
    }
    const scripts = {
      claude: `exec '${MUSTER}' scripted-agent claude "$@"`,
      codex: `exec '${MUSTER}' scripted-agent codex "$@"`,
      // A real login shell would put this machine's programs on the PATH.
      shell: 'case "$1" in -l | --login) shift ;; esac; exec /bin/sh "$@"',
    };
    for (const [name, script] of Object.entries(scripts)) {
      fs.writeFileSync(path.join(this.env.PATH, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    }
    this.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    this.#run("git", ["init", "--quiet", "--initial-branch", "main"]);
    this.#run("git", ["commit", "--quiet", "--allow-empty", "--message", "First commit"]);
  }

  /**
   * @param {string} file Relative to the user's home.
   * @param {string} text
   */
  write(file, text) {
    fs.mkdirSync(path.dirname(path.join(this.env.HOME, file)), { recursive: true });
    fs.writeFileSync(path.join(this.env.HOME, file), text);
  }

  /**
   * A Claude Code conversation that muster did not start. Each answer costs $4.50.
   * @param {string} id
   * @param {number} daysAgo
   * @param {[prompt: string, answer: string][]} turns
   */
  conversation(id, daysAgo, turns) {
    const timestamp = new Date(Date.now() - daysAgo * 86_400_000).toISOString();
    const usage = { input_tokens: 1_000_000, output_tokens: 100_000 };
    const records = turns.flatMap(([prompt, text], index) => {
      const answer = { id: `msg_${id}_${index}`, model: "claude-sonnet-4-6", usage };
      return [
        { type: "user", message: { content: prompt } },
        { type: "assistant", message: { ...answer, content: [{ type: "text", text }] } },
      ];
    });
    const common = { sessionId: id, cwd: "/code/blog", timestamp };
    const lines = records.map((record) => `${JSON.stringify({ ...common, ...record })}\n`);
    this.write(`.claude/projects/-code-blog/${id}.jsonl`, lines.join(""));
    return timestamp.slice(0, 10);
  }

  /** @param {string[]} args */
  muster(...args) {
    return JSON.parse(this.#run(MUSTER, ["--json", ...args]) || "null");
  }

  /**
   * An idle agent in a new workspace.
   * @param {string} name
   * @returns {string} Its session.
   */
  agent(name, agent = "claude") {
    const { session } = this.muster("new", name, "--agent", agent);
    this.muster("wait", session, "--until", "idle");
    return session;
  }

  /**
   * @param {string} session
   * @param {string} text
   * @param {string} state What the prompt leads to.
   */
  send(session, text, state) {
    this.muster("send", session, "--text", text, "--wait", "submitted");
    this.muster("wait", session, "--until", state);
  }

  /** @param {string} event Such as `prompt` or `approved`, as the scripted agents note it. */
  witnessed(event) {
    const lines = fs.readFileSync(this.env.SCRIPTED_LOG, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line)).filter((note) => note.event === event);
  }

  /** Starts the server, or starts it again at the same address. */
  async serve() {
    const port = this.address.url ? new URL(this.address.url).port : "0";
    const args = ["web", "--json", "--port", port, "--token-file", path.join(this.root, "token")];
    const server = spawn(MUSTER, args, { env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    this.#server = server;
    const signal = AbortSignal.timeout(PATIENCE_MS);
    this.address = JSON.parse((await once(createInterface(server.stdout), "line", { signal }))[0]);
  }

  async stopServing() {
    if (this.#server?.kill()) await once(this.#server, "exit");
    this.#server = undefined;
  }

  /**
   * @param {import("playwright-core").Browser} browser
   * @param {import("playwright-core").BrowserContextOptions} options
   */
  async open(browser, options = {}) {
    if (!this.#server) await this.serve();
    const context = await browser.newContext({ locale: "en-GB", timezoneId: "UTC", ...options });
    this.#contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    page.on("pageerror", (error) => this.faults.push(error.stack ?? error.message));
    page.on("console", (it) => /policy/i.test(it.text()) && this.faults.push(it.text()));
    page.on("request", (it) => it.url().startsWith(this.address.url) || this.faults.push(it.url()));
    await page.goto(this.address.link);
    return page;
  }

  async end() {
    await Promise.all(this.#contexts.map((context) => context.close()));
    await this.stopServing();
    this.muster("daemon", "stop", "--all");
    fs.rmSync(this.root, { recursive: true, maxRetries: 5 });
  }

  /**
   * @param {string} program
   * @param {string[]} args
   */
  #run(program, args) {
    const options = { env: this.env, cwd: this.repository, timeout: PATIENCE_MS };
    return execFileSync(program, args, { ...options, encoding: "utf8", stdio: "pipe" });
  }
}
