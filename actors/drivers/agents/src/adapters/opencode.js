// Tells muster which conversation OpenCode is in, and how each turn begins and ends.
// muster writes this file at each launch and names it in that launch's environment only.
import { spawnSync } from "node:child_process";

export const Muster = async () => {
  const subagents = new Set();
  const failed = new Set();
  const hook = (name, id, details) => {
    if (subagents.has(id)) return;
    const input = JSON.stringify({ hook_event_name: name, session_id: id, ...details });
    const stdio = ["pipe", "ignore", "ignore"];
    spawnSync(MUSTER, ["hook"], { input, stdio, timeout: 5000 });
  };
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic);
      failed.delete(sessionID);
      hook("UserPromptSubmit", sessionID, { prompt: texts.map((part) => part.text).join("\n") });
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.created" && properties.info?.parentID) {
        subagents.add(properties.info.id);
      } else if (type === "permission.replied") {
        if (properties.reply === "reject") failed.add(id);
      } else if (type === "session.error" && id) {
        const { name, data } = properties.error ?? {};
        failed.add(id);
        if (name !== "MessageAbortedError") {
          hook("StopFailure", id, { last_assistant_message: data?.message ?? name });
        }
      } else if (type === "session.idle") {
        hook(failed.has(id) ? "Interrupt" : "Stop", id, {});
      }
    },
  };
};
