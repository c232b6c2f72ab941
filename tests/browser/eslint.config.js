// Paths are relative to the repository's root, where `run` stands.

import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS =
  "innerHTML outerHTML insertAdjacentHTML setHTMLUnsafe srcdoc createContextualFragment " +
  "parseFromString write writeln";
const message = "Text must stay text. Make elements with `h` from dom.js.";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["frontends/web/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.split(" ").map((property) => ({ property, message })),
      ],
    },
  },
  {
    files: ["tests/browser/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
