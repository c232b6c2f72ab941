#!/usr/bin/env python3
"""A small frontend for muster, which needs only the daemon's socket. See docs/protocol.md.

frontend.py watch               print each session as it changes
frontend.py send SESSION TEXT   send a prompt, and follow it to its end
"""

import json
import os
import socket
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROTOCOL = 1

Json = dict[str, Any]


def state_folder() -> Path:
    if home := os.environ.get("MUSTER_HOME"):
        return Path(home)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "muster"


def call(request: Json) -> Iterator[Json]:
    """Yields the replies to one request, on a connection of its own."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(state_folder() / "daemon.sock"))
        connection.sendall(json.dumps({"protocol": PROTOCOL, "request": request}).encode() + b"\n")
        for line in connection.makefile("rb"):
            if not line.endswith(b"\n"):
                break
            reply = json.loads(line)
            if reply["type"] == "problem":
                sys.exit("\n".join([reply["message"], *reply["causes"], reply["hint"] or ""]))
            yield reply
    raise ConnectionError("it closed the connection")


def views() -> Iterator[dict[str, Json]]:
    """Yields the sessions by id: at once, and then after each change."""
    sessions: dict[str, Json] = {}
    for reply in call({"type": "view", "follow": True}):
        if reply["type"] != "update":
            continue
        for change in reply["changes"]:
            if change["type"] == "session":
                sessions[change["id"]] = change
            elif change["type"] == "session_gone":
                del sessions[change["session"]]
        yield sessions


def watch() -> None:
    shown: dict[str, str] = {}
    for sessions in views():
        rows = {name: f"{it['workspace']} {it['state']}" for name, it in sessions.items()}
        for name in shown | rows:
            if rows.get(name) != shown.get(name):
                print(name, rows.get(name, "closed"), flush=True)
        shown = rows


def send(session: str, text: str) -> None:
    command = {"type": "prompt.send", "session": session, "text": text}
    sender = os.environ.get("MUSTER_SESSION")
    request = {"type": "command", "key": str(uuid.uuid4()), "command": command, "by": sender}
    prompt = next(call(request))["prompt"]
    shown = None
    for _ in views():
        # The View keeps only the latest receipts of open sessions, and the log has them all.
        [receipt] = next(call({"type": "receipts", "of": {"prompt": prompt}}))["receipts"]
        line = " ".join(filter(None, [prompt, receipt["status"], receipt["reason"]]))
        if line != shown:
            print(shown := line, flush=True)
        if receipt["finished"]:
            sys.exit(0 if receipt["status"] in ("submitted", "answered") else 1)


if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case ["watch"]:
                watch()
            case ["send", session, text]:
                send(session, text)
            case _:
                sys.exit(__doc__)
    except OSError as error:
        sys.exit(f"Cannot reach the daemon: {error}\nStart it with `muster daemon start`.")
    except KeyboardInterrupt:
        sys.exit(130)
