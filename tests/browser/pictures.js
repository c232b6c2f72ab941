// Photographs the page on a staged fleet: wide and narrow, light and dark.
// usage: node tests/browser/pictures.js FOLDER    after tests/browser/run

import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Fleet, launchBrowser } from "./fleet.js";

const SIZES = {
  desktop: { viewport: { width: 1200, height: 720 } },
  phone: { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true },
};
/** The name of each picture, its address, and what shows once it is drawn. */
const VIEWS = [
  ["fleet", "#/", ".track"],
  ["session", "#/session/s1", "#screen span"],
  ["conversation", "#/conversations/day-0", ".assistant"],
  ["cost", "#/cost", "[data-key=Model] .bar"],
];

const folder = process.argv[2];
if (!folder) throw new Error("Name a folder for the pictures.");
const [browser, fleet] = [await launchBrowser(), new Fleet()];
try {
  await stage();
  for (const [size, options] of Object.entries(SIZES)) {
    for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
      const page = await fleet.open(browser, { ...options, colorScheme });
      for (const [name, address, selector] of VIEWS) {
        await page.goto(`${fleet.address.url}/${address}`);
        await page.locator(selector).first().waitFor();
        await page.screenshot({ path: path.join(folder, `${name}-${size}-${colorScheme}.png`) });
      }
      await page.close();
    }
  }
} finally {
  await fleet.end();
  await browser.close();
}

/** The pauses give the timeline something to show. */
async function stage() {
  const topics = ["Why is the feed empty?", "Add a dark theme", "Resize images at build time"];
  for (const [day, count] of [2, 5, 3, 1, 4, 6].entries()) {
    /** @type {[string, string]} */
    const turn = [topics[day % 3], "I have changed two files, and the tests pass."];
    fleet.conversation(`day-${day}`, day, Array(count).fill(turn));
  }
  const [login, search] = [fleet.agent("fix-login"), fleet.agent("faster-search", "codex")];
  const [docs, deps] = [fleet.agent("api-docs"), fleet.agent("bump-deps", "codex")];
  fleet.send(login, "Find out why a login expires early\nSLOW 6", "working");
  fleet.send(deps, "Update the dependencies\nSLOW 14", "working");
  await pause(3000);
  fleet.send(docs, "Describe each endpoint\nSLOW 7", "working");
  fleet.send(search, "Add an index for product names\nUNTIL done", "working");
  fleet.send(login, "Fix it, and run the tests\nRUN cargo test session_expiry", "waiting");
  fleet.send(docs, "Add examples\nLIMIT", "limited");
  fleet.muster("send", login, "--text", "Then open a pull request");
  await pause(8000);
}
