// Written by `muster deploy`. Passes OpenCode's events to muster's hook runner.
import { spawnSync } from "node:child_process";

export const MusterDeployed = async ({ directory }) => {
  const subagents = new Set();
  const hook = (event, id, details) => {
    if (!DEPLOYED.events.includes(event)) return;
    // A subagent's tools are guarded, but its turns are not the conversation's.
    if (subagents.has(id) && !event.endsWith("tool_use")) return;
    const input = JSON.stringify({ session_id: id, cwd: directory, ...details });
    const args = ["hook", "--deployed-to", DEPLOYED.folder, "--event", event];
    const { status, stderr } = spawnSync(DEPLOYED.muster, args, { input, encoding: "utf8" });
    if (status === 2 && event === "pre_tool_use") throw new Error(stderr.trim());
  };
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts.flatMap((part) => part.text ?? []).join("\n");
      hook("user_prompt_submit", sessionID, { prompt });
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) =>
      hook("pre_tool_use", sessionID, { tool_name: tool, tool_input: args }),
    "tool.execute.after": async ({ sessionID, tool, args }) =>
      hook("post_tool_use", sessionID, { tool_name: tool, tool_input: args }),
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        if (properties.info.parentID) subagents.add(properties.info.id);
        hook("session_start", properties.info.id, {});
      } else if (type === "permission.asked") {
        const { sessionID, permission, metadata } = properties;
        hook("permission_request", sessionID, { tool_name: permission, tool_input: metadata });
      } else if (type === "session.idle") {
        hook("session_stop", properties.sessionID, {});
      }
    },
  };
};
