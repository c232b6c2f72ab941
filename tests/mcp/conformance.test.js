// The scenarios of the official conformance suite that hold for any server of tools. The others
// call fixtures of their own, such as `test_simple_text`, or need resources, prompts or sessions.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { Fleet } from "./fleet.js";

const SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];
const SUITE = path.join(import.meta.dirname, "node_modules/.bin/conformance");
const SHIM = path.join(import.meta.dirname, "glob-sync.js");

test("conformance", async (t) => {
  const fleet = new Fleet();
  t.after(() => fleet.stop());
  await fleet.start();
  const env = fleet.agent("--scratch");

  // The suite sends no token, so this adds one. Host and Origin pass as they are.
  const relay = http.createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${env.MUSTER_BUS_TOKEN}` };
    const onward = http.request(env.MUSTER_BUS_URL, { method: request.method, headers });
    onward.on("response", (it) => it.pipe(response.writeHead(it.statusCode ?? 502, it.headers)));
    request.pipe(onward.on("error", () => response.destroy()));
  });
  t.after(() => relay.close());
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (relay.address());

  for (const scenario of SCENARIOS) {
    await t.test(scenario, async () => {
      const args = ["server", "--url", `http://127.0.0.1:${port}/mcp`, "--scenario", scenario];
      const options = { cwd: fleet.root, env: fleet.env };
      const run = promisify(execFile)(
        process.execPath,
        ["--import", SHIM, SUITE, ...args],
        options,
      );
      assert.match((await run).stdout, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    });
  }
});
