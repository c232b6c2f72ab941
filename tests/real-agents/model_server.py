#!/usr/bin/env python3
"""Scripted model server: Anthropic Messages, OpenAI Responses and Chat Completions.

The first directive found at the start of a line of the latest user prompt picks the reply:

    (none)              replies "echo: <prompt>"
    SLOW [file]         streams until the file exists, or for ever, then "slow done"
    RUN <command>       calls the shell tool, then replies "tool said: <output>"
    CALL <tool> <json>  calls any tool
    LIMIT [seconds]     a usage limit that resets in 3600 s
    CREDIT, RATE, FAIL  out of credit, a retryable 429, a 500

Every model request appends one JSON line to the log: time, api, model, effort, kind ("prompt",
"tool_result" or "side"), text, earlier (older unanswered prompts in the same request), briefed (the
request holds the briefing of muster's bus), and marks (its words that start with "mark-").
"""

import argparse
import itertools
import json
import os
import re
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Tool = tuple[str | None, str]  # Namespace and name.

DIRECTIVE = re.compile(r"^(SLOW|RUN|CALL|LIMIT|RATE|CREDIT|FAIL)\b[ \t]*(.*)$", re.MULTILINE)
# Context that the CLIs add as user messages; nobody typed it.
CONTEXT = ("<system-reminder>", "<environment_context>", "<turn_aborted>", "# AGENTS.md")
BUS_BRIEFING = b"these tools are the bus between you"
# Most Codex models reach every other tool through this one, which takes JavaScript.
CODE_MODE = ("functions", "exec")


@dataclass
class Turn:
    """What a request asks for, whatever its wire format."""

    kind: str  # "prompt", "tool_result", or "side" (title generation and the like)
    texts: list[str]  # Unanswered prompts, oldest first; or the tool's output.
    tools: list[Tool]
    may_ask: bool = True  # Codex rejects a request for approval when approvals are off.


@dataclass
class Reply:
    text: str = ""
    until: str | None = None
    tool: Tool | None = None
    arguments: str = "{}"

    def chunks(self) -> Iterator[str]:
        ticks = itertools.count()
        while self.until is not None and not os.path.exists(self.until):
            yield f"ticking {next(ticks)}\n"
            time.sleep(0.5)
        yield self.text


def texts(content: Any) -> list[str]:
    if isinstance(content, str):
        return [content]
    found: list[str] = []
    for block in content or []:
        found += texts(block.get("text", block.get("content")))
    return found


def read_tools(body: Json, items: list[Json]) -> list[Tool]:
    tools: list[Tool] = []
    for holder in (body, *items):
        for tool in holder.get("tools") or []:
            if tool.get("type") == "namespace":
                tools += [(tool["name"], inner["name"]) for inner in tool["tools"]]
            else:
                tools.append((None, tool.get("function", tool).get("name", "")))
    return tools


def read_turn(body: Json) -> Turn:
    items = body.get("messages") or body.get("input") or []
    prompts: list[str] = []
    outputs: list[str] = []
    for item in items:
        role, content = item.get("role"), item.get("content")
        if role == "assistant" or item.get("type", "").endswith("_call"):
            prompts, outputs = [], []
        elif role == "tool" or "output" in item:
            outputs += texts(item.get("output", content)) or [""]
        elif role == "user":
            for block in content if isinstance(content, list) else [{"text": content}]:
                (outputs if block.get("type") == "tool_result" else prompts).extend(texts([block]))
    prompts = [text for text in prompts if not text.lstrip().startswith(CONTEXT)]
    tools = read_tools(body, items)
    # Requests that a CLI makes on its own behalf offer no tools, or demand a JSON answer.
    if not tools or (body.get("text") or {}).get("format"):
        return Turn("side", [(prompts or [""])[-1][:60]], tools)
    if prompts:
        return Turn("prompt", prompts, tools, "policy is currently never" not in str(items))
    return Turn("tool_result", ["\n".join(outputs)], tools)


def run_command(turn: Turn, command: str) -> Reply:
    if tool := next((tool for tool in turn.tools if tool[1] in ("Bash", "bash")), None):
        arguments = {"command": command, "description": "Scripted command"}
        return Reply(tool=tool, arguments=json.dumps(arguments))
    arguments = {"cmd": command}
    if turn.may_ask:
        arguments |= {"sandbox_permissions": "require_escalated", "justification": "Scripted"}
    return call_tool(turn.tools, "exec_command", json.dumps(arguments))


def call_tool(tools: list[Tool], name: str, arguments: str) -> Reply:
    # The exact name first: `write` is also the end of `todowrite`.
    for tool in sorted(tools, key=lambda tool: tool[1] != name):
        if "__".join(filter(None, tool)).endswith(name):
            return Reply(tool=tool, arguments=arguments)
    if CODE_MODE in tools:
        return Reply(tool=CODE_MODE, arguments=f"text(await tools.{name}({arguments}))")
    return Reply(tool=(None, name), arguments=arguments)  # Perhaps deferred; the CLI decides.


def number(text: str, default: int) -> int:
    found = re.match(r"\d+", text)
    return int(found[0]) if found else default


def script(turn: Turn, verb: str, rest: str) -> Reply:
    if turn.kind == "side":
        return Reply('{"title": "Scripted title"}')
    if turn.kind == "tool_result":
        return Reply(f"tool said: {turn.texts[-1][-200:]}")
    if verb == "SLOW":
        return Reply("slow done", until=rest)
    if verb == "RUN":
        return run_command(turn, rest)
    if verb == "CALL":
        name, _, arguments = rest.partition(" ")
        return call_tool(turn.tools, name, arguments or "{}")
    return Reply(f"echo: {turn.texts[-1][:200]}")


def failure(api: str, verb: str, rest: str) -> tuple[int, Json, dict[str, str]]:
    """Status, error object and headers of a provider failure."""
    reset = int(time.time()) + number(rest, default=3600)
    if verb == "FAIL":
        return 500, {"type": "api_error", "message": "Internal server error"}, {}
    if verb == "RATE":
        return 429, {"type": "rate_limit_error", "message": "Rate limited"}, {"retry-after": "2"}
    if api == "messages" and verb == "LIMIT":
        unified = {"status": "rejected", "reset": str(reset), "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{key}": value for key, value in unified.items()}
        headers["x-should-retry"] = "false"
        return 429, {"type": "rate_limit_error", "message": "Rate limited"}, headers
    if api == "messages":
        message = "Your credit balance is too low to access the Anthropic API."
        return 400, {"type": "invalid_request_error", "message": message}, {}
    if verb == "LIMIT":
        error = {"type": "usage_limit_reached", "message": "The usage limit has been reached"}
        return 429, {**error, "plan_type": "plus", "resets_at": reset}, {}
    quota = "insufficient_quota"
    return 429, {"type": quota, "code": quota, "message": "You exceeded your current quota"}, {}


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def messages_events(reply: Reply, model: str) -> Iterator[Json]:
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    block: Json = {"type": "text", "text": ""}
    deltas: Iterator[Json] = ({"type": "text_delta", "text": text} for text in reply.chunks())
    if reply.tool:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": reply.tool[1], "input": {}}
        deltas = iter([{"type": "input_json_delta", "partial_json": reply.arguments}])
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if reply.tool else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses_events(reply: Reply, model: str) -> Iterator[Json]:
    response = {"id": new_id("resp"), "model": model, "created_at": int(time.time())}
    yield {"type": "response.created", "response": response}
    item: Json = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
    if reply.tool:
        item = {"call_id": new_id("call"), "namespace": reply.tool[0], "name": reply.tool[1]}
        if reply.tool == CODE_MODE:
            item |= {"type": "custom_tool_call", "id": new_id("ctc"), "input": reply.arguments}
        else:
            item |= {"type": "function_call", "id": new_id("fc"), "arguments": reply.arguments}
    yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    if not reply.tool:
        whole = ""
        for text in reply.chunks():
            whole += text
            yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": text}
        item["content"] = [{"type": "output_text", "text": whole}]
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def completions_events(reply: Reply, model: str) -> Iterator[Json]:
    head = {"id": new_id("chat"), "object": "chat.completion.chunk", "model": model}
    deltas: Iterator[Json] = ({"content": text} for text in reply.chunks())
    if reply.tool:
        function = {"name": reply.tool[1], "arguments": reply.arguments}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        deltas = iter([{"tool_calls": [call]}])
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.tool else "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    yield {**head, "choices": [last], "usage": usage}


APIS = {
    "messages": messages_events,
    "responses": responses_events,
    "completions": completions_events,
}


class Handler(BaseHTTPRequestHandler):
    log: Path
    log_lock = threading.Lock()

    def do_GET(self) -> None:
        self.send_json(404, {"error": {"type": "not_found_error", "message": self.path}}, {})

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        api = self.path.partition("?")[0].rpartition("/")[2]
        if api not in APIS:
            return self.do_GET()
        body = json.loads(raw)
        turn, model = read_turn(body), body.get("model", "")
        effort = (body.get("reasoning") or body.get("output_config") or {}).get("effort")
        *earlier, text = turn.texts
        entry = {"time": time.time(), "api": api, "model": model, "effort": effort}
        entry |= {"kind": turn.kind, "text": text, "earlier": earlier}
        entry["remembered"] = raw.count(b"echo: remember")
        entry["pictures"] = raw.count(b"data:image/")
        entry["briefed"] = BUS_BRIEFING in raw
        entry["marks"] = sorted(set(re.findall(r"mark-[a-z-]+", raw.decode())))
        with self.log_lock, self.log.open("a") as log:
            print(json.dumps(entry), file=log)
        found = DIRECTIVE.search(text) if turn.kind == "prompt" else None
        verb, rest = found.groups() if found else ("", "")
        if verb in ("LIMIT", "RATE", "CREDIT", "FAIL"):
            status, error, headers = failure(api, verb, rest)
            return self.send_json(status, {"type": "error", "error": error}, headers)
        try:
            self.send_events(APIS[api](script(turn, verb, rest.strip()), model))
            if api == "completions":
                self.wfile.write(b"data: [DONE]\n\n")
        except ConnectionError:
            pass  # The user interrupted the turn.

    def send_events(self, events: Iterator[Json]) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def send_json(self, status: int, body: Json, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8399)
    parser.add_argument("--log", type=Path, required=True, help="JSONL file of requests")
    options = parser.parse_args()
    Handler.log = options.log
    Handler.log.touch()
    ThreadingHTTPServer(("127.0.0.1", options.port), Handler).serve_forever()


if __name__ == "__main__":
    main()
