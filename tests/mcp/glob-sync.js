// Lets the conformance suite load on Node 20, whose `fs` lacks `globSync`. Only its report on SDK
// tiers calls that, so no scenario is changed.

import fs from "node:fs";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const WITH_GLOB = 'data:text/javascript,export * from "node:fs"; export const globSync = null;';

/** @type {import("node:module").ResolveHook} */
export function resolve(specifier, context, next) {
  const isSuite = context.parentURL?.includes("/conformance/dist/");
  return next(isSuite && specifier === "fs" ? WITH_GLOB : specifier, context);
}

if (isMainThread && !("globSync" in fs)) register(import.meta.url);
