"""An MCP server with one tool, on standard input or, given `http`, on a loopback port."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

TOOL = {"name": "ping", "description": "Pings", "inputSchema": {"type": "object", "properties": {}}}


def answer(request: dict[str, Any], word: str) -> str:
    """The tool replies with `word`, which shows that a variable or a header has arrived."""
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "probe", "version": "1"},
        },
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": word}]},
    }.get(request["method"])
    body = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **body})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = answer(request, self.headers.get("word", "")) if "id" in request else ""
        self.send_response(200 if body else 202)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        self.send_error(405)


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        server = HTTPServer(("127.0.0.1", 0), Handler)
        print(server.server_port, flush=True)
        server.serve_forever()
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            print(answer(message, os.environ.get("WORD", "")), flush=True)
