// The official client lists and calls every tool. It checks each result against the tool's schema.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { Fleet, MUSTER } from "./fleet.js";

const READERS =
  "epic_ready epic_status get_issue get_pr list_issues list_sessions poll_request read_notes " +
  "read_session task task_status whoami";
const WRITERS =
  "ask_session clear_blocker notify_session post_note reply_request report_blocker " +
  "send_snippet spawn_worker";

/** @typedef {Record<string, string>} Environment */

/** @param {Environment} env */
function overHttp(env) {
  const headers = { authorization: `Bearer ${env.MUSTER_BUS_TOKEN}` };
  const url = new URL(env.MUSTER_BUS_URL);
  return new StreamableHTTPClientTransport(url, { requestInit: { headers } });
}

/** @param {Environment} env */
function overStdio(env) {
  return new StdioClientTransport({ command: MUSTER, args: ["mcp"], env });
}

for (const { transport, mode, version } of /** @type {const} */ ([
  { transport: overHttp, mode: "legacy", version: "2025-11-25" },
  { transport: overHttp, mode: "auto", version: "2026-07-28" },
  { transport: overStdio, mode: "legacy", version: "2025-11-25" },
])) {
  test(`every tool, ${transport.name}, in protocol ${version}`, async (t) => {
    const fleet = new Fleet();
    /** @type {Client[]} */
    const clients = [];
    t.after(async () => {
      await Promise.all(clients.map((client) => client.close()));
      fleet.stop();
    });
    await fleet.start();
    await fleet.put("acme/api#1", { title: "The epic" });
    await fleet.put("acme/api#2", { title: "Its part", parent: "acme/api#1" });
    await fleet.put("acme/api#3", { kind: "pr", checks: { test: "SUCCESS" } });
    fleet.muster("sync");

    const called = new Set();
    /** @param {Environment} env */
    async function connect(env) {
      const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
      clients.push(client);
      await client.connect(transport(env));
      assert.equal(client.getNegotiatedProtocolVersion(), version);
      assert.match(client.getInstructions() ?? "", /untrusted/);
      const { tools } = await client.listTools();
      assert.ok(tools.every((tool) => tool.description && tool.outputSchema));
      assert.doesNotMatch(JSON.stringify(tools), /"format"|"\$ref"/);
      /** @param {boolean} reads */
      const named = (reads) =>
        tools.filter((tool) => tool.annotations?.readOnlyHint === reads).map((tool) => tool.name);
      assert.equal(named(true).sort().join(" "), READERS);
      assert.equal(named(false).sort().join(" "), WRITERS);
      /** @param {string} name @param {Record<string, unknown>} args @returns {Promise<any>} */
      return async (name, args = {}) => {
        const result = await client.callTool({ name, arguments: args });
        assert.ok(!result.isError, JSON.stringify(result.content));
        called.add(name);
        return result.structuredContent;
      };
    }
    const lead = await connect(fleet.agent("plan", "--coordination"));
    const peer = await connect(fleet.agent("peer", "--scratch"));

    assert.equal((await lead("whoami")).role, "coordinator");
    assert.equal((await lead("list_sessions")).total, 2);
    await lead("post_note", { text: "Tokens expire", tags: ["auth"] });
    assert.equal((await peer("read_notes", { tags: ["auth"] })).notes[0].text, "Tokens expire");

    const receipt = await lead("notify_session", { session: "peer", text: "Hello" });
    fleet.muster("wait", "peer", "--until", "idle", "--timeout", "120");
    const screen = await lead("read_session", { session: "peer" });
    assert.match(screen.text, /Notice from s1/);
    assert.equal(screen.receipts[0].prompt, receipt.prompt);
    assert.equal((await lead("send_snippet", { session: "s2", snippet: "audit" })).session, "s2");
    const { request } = await lead("ask_session", { session: "s2", text: "Why?", wait_seconds: 0 });
    await peer("reply_request", { request, text: "Because" });
    assert.equal((await lead("poll_request", { request })).answer, "Because");

    const task = "acme/api#2";
    assert.equal((await lead("list_issues")).total, 2);
    assert.equal((await lead("task", { task })).title, "Its part");
    assert.deepEqual((await lead("get_issue", { task: "acme/api#1" })).sub_issues, [task]);
    assert.equal((await lead("get_pr", { task: "acme/api#3" })).pull_request.ci, "passing");
    await peer("report_blocker", { task, kind: "access", reason: "No key" });
    assert.equal((await lead("epic_status")).issues[0].blocker.reason, "No key");
    await peer("clear_blocker", { task });
    assert.equal((await lead("epic_ready")).issues[0].task, task);
    const worker = await lead("spawn_worker", { task });
    assert.deepEqual((await lead("task_status", { task })).claimed_by, [worker.session]);

    assert.deepEqual([...called].sort(), `${READERS} ${WRITERS}`.split(" ").sort());
  });
}
