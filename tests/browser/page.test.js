// The page in a real browser, on the real binary.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import { Fleet, launchBrowser } from "./fleet.js";

/** @typedef {import("playwright-core").Page} Page */

const MARKUP = '<img src=x onerror="window.ran=1"><b id=bold>hi</b>';
const PHONE = { viewport: { width: 360, height: 700 }, isMobile: true, hasTouch: true };

const browser = await launchBrowser();
after(() => browser.close());

/**
 * @param {string} name
 * @param {(fleet: Fleet) => Promise<void>} steps
 */
function scenario(name, steps) {
  test(name, async (context) => {
    const fleet = new Fleet();
    context.after(() => fleet.end());
    await steps(fleet);
    assert.deepEqual(fleet.faults, []);
  });
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string} hasText
 */
function shows(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

/**
 * Returns a check that the page has not been loaded again.
 * @param {Page} page
 */
async function markLoad(page) {
  const loaded = () => page.evaluate(() => performance.timeOrigin);
  const first = await loaded();
  return async () => assert.equal(await loaded(), first);
}

/**
 * @param {Page} page
 * @param {string} text
 */
async function prompt(page, text) {
  await page.getByLabel("Prompt", { exact: true }).fill(text);
  await page.getByRole("button", { name: "Send", exact: true }).click();
}

scenario("a change of state appears without a reload, and a key answers it", async (fleet) => {
  const page = await fleet.open(browser);
  await shows(page, "#fleet", "No workspaces yet");
  assert.ok(!page.url().includes(fleet.address.token));
  const assertSameLoad = await markLoad(page);
  fleet.agent("calm");
  const session = fleet.agent("urgent");
  await shows(page, "#counts", "2 idle");

  fleet.send(session, "RUN true", "waiting");
  await shows(page, "#fleet section:first-child .card", "shop/urgent");
  assert.equal(await page.title(), "(1) muster");
  await page.locator(".card").click();
  await shows(page, "#screen", "Do you want to proceed?");
  await page.getByLabel("Press 1").click();
  await shows(page, "#receipts", "answered");
  await page.locator(".card").waitFor({ state: "detached" });
  assert.equal(fleet.witnessed("approved").length, 1);
  await assertSameLoad();
});

scenario("a prompt reaches the agent once, though its reply is lost", async (fleet) => {
  fleet.agent("api");
  const page = await fleet.open(browser);
  await page.route("**/api/commands", (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await prompt(page, "add a test\nfor 日本語");
  await shows(page, "#notice p", "Cannot reach muster web");
  await page.reload();
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await page.locator("#prompt:placeholder-shown").waitFor();
  await shows(page, "#receipts", "answered");

  await prompt(page, "UNTIL never");
  await shows(page, "#receipts", "submitted");
  await prompt(page, "too late");
  await shows(page, "#receipts", "the agent is working");
  await page.getByRole("button", { name: "Cancel" }).click();
  await shows(page, "#receipts", "cancelled");
  const received = fleet.witnessed("prompt").map((note) => note.text);
  assert.deepEqual(received, ["add a test\nfor 日本語", "UNTIL never"]);
});

scenario("scrubbing shows the fleet and its screen as they were", async (fleet) => {
  const session = fleet.agent("old");
  const page = await fleet.open(browser);
  fleet.send(session, "RUN true", "waiting");
  await shows(page, ".totals .waiting", "s");
  fleet.muster("keys", session, "1");
  fleet.muster("wait", session, "--until", "idle");
  fleet.agent("young");
  await shows(page, "#lanes", "shop/young");

  // The bars move every second until the past shows, and could slip from under a click.
  await page.getByLabel("Moment shown").press("Home");
  await shows(page, "#banners", "The fleet as it was");
  await shows(page, "#fleet", "No workspaces then");
  await page.locator(".track .waiting").first().click();
  await shows(page, ".card", "shop/old");
  await shows(page, "#screen", "Do you want to proceed?");
  assert.doesNotMatch(await page.locator("#fleet").innerText(), /young/);
  assert.ok(await page.locator("#composer").isHidden());
  await page.getByRole("button", { name: "Back to now" }).click();
  await shows(page, "#counts", "2 idle");
});

scenario("the page recovers from restarts of the daemon and of the server", async (fleet) => {
  const session = fleet.agent("api");
  const page = await fleet.open(browser);
  const assertSameLoad = await markLoad(page);
  await shows(page, "#counts", "1 idle");
  fleet.muster("daemon", "stop");
  await shows(page, "#banners", "The daemon is away");
  fleet.muster("daemon", "start");
  await page.locator("#banners p").waitFor({ state: "detached" });

  process.kill(fleet.muster("daemon", "status").pid, "SIGKILL");
  await prompt(page, "after the crash");
  await shows(page, "#receipts", "answered");

  await fleet.stopServing();
  await shows(page, "#banners", "Cannot reach muster web");
  fleet.send(session, "RUN echo meanwhile", "waiting");
  await fleet.serve();
  await shows(page, ".card", "shop/api");
  await shows(page, "#screen", "echo meanwhile");
  await assertSameLoad();
});

scenario("markup in a title, prompt, screen or transcript stays text", async (fleet) => {
  fleet.agent("api");
  const page = await fleet.open(browser, { bypassCSP: true });
  /** @param {string[]} selectors */
  const assertText = async (...selectors) => {
    for (const selector of selectors) await shows(page, selector, MARKUP);
    assert.equal(await page.locator("main img, #bold").count(), 0);
    assert.equal(await page.evaluate(() => "ran" in window), false);
  };
  await prompt(page, `RUN echo '${MARKUP}'`);
  await assertText("#receipts", "#screen", ".card", "#session-head");
  fleet.conversation("outside", 0, [[MARKUP, `Here: ${MARKUP}`]]);
  await page.getByRole("link", { name: "Conversations" }).click();
  await page.getByLabel("Outside the fleet").getByRole("link").click();
  await assertText("#conversations strong", "#transcript h2", ".user", ".assistant");
});

scenario("outside conversations can be found and read, and are costed by day", async (fleet) => {
  const earlier = fleet.conversation("short", 3, [["Fix the feed", "It is fixed."]]);
  /** @type {[string, string][]} */
  const turns = Array.from({ length: 110 }, (_, index) => [`Step ${index}.`, `Done ${index}.`]);
  const later = fleet.conversation("long", 1, turns);
  const page = await fleet.open(browser);
  await page.getByRole("link", { name: "Conversations" }).click();
  await shows(page, "#conversations", "Fix the feed");
  await page.getByLabel("Filter conversations").fill("step BLOG");
  await page.getByText("Fix the feed").waitFor({ state: "detached" });
  await page.locator("#conversations a").click();
  await shows(page, ".assistant", "Done 109.");
  await page.getByRole("link", { name: "Earlier" }).click();
  await shows(page, ".assistant", "Done 0.");

  await page.getByRole("link", { name: "Cost" }).click();
  await shows(page, "#cost-page h2", "$499.50");
  const days = await page.locator("[data-key=Day] tbody tr").allTextContents();
  assert.deepEqual(days, [`${later}$495.00121M`, `${earlier}$4.501.1M`]);
});

scenario("a parked workspace is listed apart, and can be resumed", async (fleet) => {
  fleet.agent("later");
  const page = await fleet.open(browser);
  fleet.muster("close", "later", "--yes");
  await page.getByLabel("Parked").getByRole("button", { name: "Resume" }).click();
  await shows(page, "[aria-label=Fleet] .workspace", "idle");
  await page.getByLabel("Parked").waitFor({ state: "detached" });
});

scenario("it works by keyboard alone", async (fleet) => {
  fleet.agent("first");
  fleet.agent("second");
  const page = await fleet.open(browser);
  await shows(page, "#session-head", "shop/first");
  await page.keyboard.press("j");
  await shows(page, "#session-head", "shop/second");
  await page.keyboard.type("pRUN true\n");
  await shows(page, ".card", "shop/second");
  await page.keyboard.press("Escape");
  await page.keyboard.press("k");
  await shows(page, "#session-head", "shop/first");
  await page.keyboard.press("!");
  await shows(page, "#screen", "Do you want to proceed?");
  await page.keyboard.type("i1");
  await shows(page, "#receipts", "answered");
  await page.keyboard.type("jk - typed?");
  await shows(page, "#screen", "jk - typed?");
  await page.keyboard.press("Tab");
  await page.keyboard.press("?");
  await shows(page, "dialog[open]", "Next session");
});

scenario("on a phone nothing overflows, in light or dark", async (fleet) => {
  fleet.send(fleet.agent("a".repeat(48)), `RUN echo ${"long".repeat(60)}`, "waiting");
  const backgrounds = new Set();
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    const page = await fleet.open(browser, { ...PHONE, colorScheme });
    const overflowing = () =>
      page.$$eval("html, main, #fleet, #session, #terminal", (all) =>
        all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.id || it.tagName),
      );
    await shows(page, "#lanes", "shop/a");
    assert.deepEqual(await overflowing(), []);
    await page.locator(".card").tap();
    await shows(page, "#screen", "Do you want to proceed?");
    assert.deepEqual(await overflowing(), []);
    await page.getByLabel("Back to the fleet").tap();
    await shows(page, ".card", "shop/a");
    backgrounds.add(await page.$eval("body", (it) => getComputedStyle(it).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
});

scenario("with a wrong token it shows nothing, and asks for the link", async (fleet) => {
  fleet.agent("secret");
  await fleet.serve();
  const { link, url } = fleet.address;
  fleet.address.link = `${url}/#token=wrong`;
  const page = await fleet.open(browser);
  await page.getByLabel("Link or token").fill(link);
  assert.doesNotMatch(await page.content(), /secret/);
  await page.keyboard.press("Enter");
  await shows(page, "#fleet", "shop/secret");
});

scenario("replies are as the OpenAPI document says", async (fleet) => {
  fleet.send(fleet.agent("api"), "hello", "idle");
  fleet.conversation("outside", 0, [["hello", "hi"]]);
  await fleet.serve();
  const document = fleet.muster("web", "--openapi");
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const examples = { session: "s1", prompt: "p1", conversation: "outside" };
  const checked = [];
  for (const [route, { get }] of Object.entries(document.paths)) {
    const { schema } = get?.responses[200].content["application/json"] ?? {};
    if (!schema) continue;
    const path = Object.entries(examples).reduce((it, [a, b]) => it.replace(`{${a}}`, b), route);
    const headers = { authorization: `Bearer ${fleet.address.token}` };
    const reply = await (await fetch(fleet.address.url + path, { headers })).json();
    const isValid = ajv.validate({ allOf: [schema], components: document.components }, reply);
    assert.ok(isValid, `${path}: ${ajv.errorsText()} in ${JSON.stringify(reply).slice(0, 500)}`);
    checked.push(route);
  }
  assert.ok(checked.includes("/api/view"));
});
