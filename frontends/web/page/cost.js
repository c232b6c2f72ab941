// What every agent on the machine has cost, by day and by model.

import { byId, choices, empty, fill, h } from "./dom.js";
import { Fetched } from "./fetched.js";
import { changed } from "./store.js";
import { dollars, tokens } from "./words.js";

/** @type {Fetched<Spending>} */
const days = new Fetched(3000);
/** @type {Fetched<Spending>} */
const models = new Fetched(3000);
let period = "30d";

export function drawCost() {
  const since = period === "all" ? "" : `&since=${period}`;
  const { value, problem } = days.want(`usage?by=day${since}`, { keepsLast: true });
  const byModel = models.want(`usage?by=model${since}`, { keepsLast: true }).value?.rows ?? [];
  const periods = choices(["7d", "30d", "90d", "all"], period, (choice) => {
    period = choice;
    changed();
  });
  const total = value?.rows.length && `${dollars(value.cost_usd)} · ${tokens(value.total)} tokens`;
  const unpriced = value?.unpriced_models.join(", ");
  fill(
    byId("cost-page"),
    h("div", { class: "line" }, h("h2", { class: "grow" }, total || "Cost"), periods),
    !value && empty(problem ?? "Reading transcripts…"),
    value?.rows.length === 0 && empty("Nothing spent then", "Costs come from agents' transcripts."),
    value?.rows[0] && [
      table("Day", value.rows.toReversed()),
      table(
        "Model",
        byModel.toSorted((a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0)),
      ),
      h(
        "p",
        { class: "muted" },
        "At API prices, which a subscription does not charge. ",
        unpriced && `No price is known for ${unpriced}; add one under prices in the config.`,
      ),
    ],
  );
}

/**
 * @param {string} heading
 * @param {Spending["rows"]} rows
 */
function table(heading, rows) {
  const most = Math.max(...rows.map((row) => row.cost_usd ?? 0)) || 1;
  const lines = rows.map((row) => {
    const bar = h("span", {
      class: "working",
      style: `width:${(100 * (row.cost_usd ?? 0)) / most}%`,
    });
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, row.key ?? "unknown"),
      h("td", { class: "bar", "aria-hidden": "true" }, bar),
      h("td", {}, dollars(row.cost_usd)),
      h("td", { class: "muted" }, tokens(row.tokens)),
    );
  });
  const head = h(
    "tr",
    {},
    h("th", { scope: "col" }, heading),
    h("td", { "aria-hidden": "true" }),
    ["Cost", "Tokens"].map((name) => h("th", { scope: "col" }, name)),
  );
  return h("table", { "data-key": heading }, h("thead", {}, head), h("tbody", {}, lines));
}
