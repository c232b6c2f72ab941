// A throwaway home with scripted agents and a fake GitHub. Nothing else is on its PATH but git.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

const target = process.env.CARGO_TARGET_DIR ?? path.join(import.meta.dirname, "../../target");
export const MUSTER = path.resolve(target, "debug/muster");

export class Fleet {
  root = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "muster-mcp-")));
  env = {
    HOME: this.root,
    MUSTER_HOME: path.join(this.root, "muster"),
    PATH: path.join(this.root, "bin"),
    SHELL: path.join(this.root, "bin/shell"),
    GIT_CONFIG_NOSYSTEM: "1",
  };
  #github = spawn(MUSTER, ["fake-github"], { env: this.env });
  #githubUrl = "";

  async start() {
    this.#githubUrl = String(await once(this.#github.stdout, "data")).trim();
    [this.env.PATH, this.env.MUSTER_HOME].forEach((folder) => fs.mkdirSync(folder));
    const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    for (const [name, line] of Object.entries({
      claude: `exec "${MUSTER}" scripted-agent claude "$@"`,
      gh: "echo fake-github-token",
      git: `exec "${git}" "$@"`,
      // A real login shell would put this machine's programs on the PATH.
      shell: 'case "$1" in -l | --login) shift ;; esac; exec /bin/sh "$@"',
    })) {
      fs.writeFileSync(path.join(this.env.PATH, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
    }
    const github = { api_url: this.#githubUrl, repositories: ["acme/api"] };
    fs.writeFileSync(path.join(this.env.MUSTER_HOME, "config.yaml"), JSON.stringify({ github }));

    this.#run("git", ["init", "--quiet", "api"]);
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    this.#run("git", ["-C", "api", ...author, "commit", "--allow-empty", "--message", "Begin"]);
    const standIn = [`url.${this.root}/.insteadOf`, "https://github.com/acme/"];
    this.#run("git", ["config", "--global", ...standIn]);
    this.#run("git", ["config", "--global", "protocol.https.allow", "never"]);
    fs.symlinkSync("api", path.join(this.root, "api.git"));
  }

  stop() {
    this.#github.stdin.end();
    this.muster("daemon", "stop", "--all");
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** @param {string} program @param {string[]} args */
  #run(program, args) {
    return execFileSync(program, args, { env: this.env, cwd: this.root, encoding: "utf8" });
  }

  /** @param {string[]} args */
  muster(...args) {
    return JSON.parse(this.#run(MUSTER, ["--json", ...args]));
  }

  /** @param {string} task @param {object} set */
  async put(task, set) {
    const body = JSON.stringify({ put: { task, set } });
    const headers = { "content-type": "application/json" };
    const reply = await fetch(`${this.#githubUrl}/control`, { method: "POST", headers, body });
    if (!reply.ok) throw new Error(await reply.text());
  }

  /**
   * Starts an agent, and returns its environment.
   * @param {string[]} args
   * @returns {Record<string, string>}
   */
  agent(...args) {
    const { session } = this.muster("new", ...args);
    this.muster("wait", session, "--until", "idle", "--timeout", "120");
    /** @type {{sessions: {id: string, pid: number}[]}[]} */
    const workspaces = this.muster("ls");
    const pid = workspaces.flatMap((it) => it.sessions).find((it) => it.id === session)?.pid;
    const lines = fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").filter(Boolean);
    return Object.fromEntries(lines.map((line) => line.split(/=(.*)/s, 2)));
  }
}
