"""The metering proxy, between real agents and the scripted model."""

import json
import os
import socket
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

import fleet

MODEL_URL = os.environ.get("ANTHROPIC_BASE_URL", "")


class Metered:
    config = {"agent": {"metering_proxy": True}}

    def setUp(self) -> None:
        super().setUp()
        # Earlier tests have left transcripts in the agents' folders.
        self.earlier = self.json("usage")["total"]

    def served(self) -> int:
        """Every request counts, the agent's own as well. Each is 100 tokens in and 10 out."""
        return fleet.MODEL_LOG.read_bytes()[self.log_start :].count(b"\n")

    def metered(self) -> list[fleet.Json]:
        files = Path(self.env["MUSTER_HOME"], "metered").rglob("*.jsonl")
        lines = [line for file in files for line in file.read_text().split("\n")[:-1]]
        return [json.loads(line)["turn"]["tokens"] for line in lines]

    def assert_counts(self, agent: fleet.Session) -> None:
        agent.wait("metering each request", lambda: len(self.metered()) == self.served())
        self.muster("stop", agent.id)
        agent.wait("its end", lambda: agent.row().get("pid") is None)
        each = {"input": 100, "output": 10, "cache_read": 0, "cache_write": 0}
        self.assertEqual(self.metered(), [each] * self.served())
        total = {name: self.earlier[name] + count * self.served() for name, count in each.items()}
        self.assertEqual(self.json("usage")["total"], total)

    def test_a_turn_crosses_a_daemon_kill_and_is_counted_once(self) -> None:
        agent = self.new()
        agent.ask("hello")
        text, finish = self.slow_turn()
        slow = agent.send(text, "--wait", "submitted")
        agent.wait("the request", lambda: text in self.received())
        self.kill_daemon()
        self.assertNotIn("slow done", agent.screen())
        finish()
        agent.wait_for_text("slow done")
        status = self.muster("daemon", "status", "--json", code=None)
        self.assertFalse(json.loads(status)["running"])
        agent.wait_for_finish(slow)
        self.assertEqual(self.received(), ["hello", text])
        self.assert_counts(agent)
        # The transcript has those two turns too, which is what makes once a claim.
        [listed] = self.json("history", "--dir", str(agent.path))
        self.assertEqual(listed["tokens"]["input"], 200)


class Claude(Metered, fleet.Fleet):
    agent = "claude"

    def test_an_https_upstream_is_reached_only_if_it_is_trusted(self) -> None:
        port, authority = self.serve_tls()
        self.env["ANTHROPIC_BASE_URL"] = f"https://127.0.0.1:{port}"
        self.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
        self.new("--prompt", "untrusted").wait_for_text("certificate")
        self.env["NODE_EXTRA_CA_CERTS"] = authority
        agent = self.new()
        agent.ask("trusted")
        self.assertEqual(self.received(), ["trusted"])
        self.assert_counts(agent)

    def serve_tls(self) -> tuple[int, str]:
        """Puts TLS before the scripted model. Gives the port and the certificate's file."""
        folder = Path(tempfile.mkdtemp())
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
        make += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        files = ["-keyout", str(key), "-out", str(certificate)]
        subprocess.run([*make.split(), *files], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        listener = socket.create_server(("127.0.0.1", 0))

        def relay(plain: socket.socket) -> None:
            try:
                outer = context.wrap_socket(plain, server_side=True)
            except OSError:
                return  # The proxy has refused the certificate.
            with outer, outer.makefile("rb") as request:
                head = [*iter(request.readline, b"\r\n"), b"\r\n"]
                lengths = [int(it[15:]) for it in head if it.startswith(b"content-length:")]
                with socket.create_connection(("127.0.0.1", urlsplit(MODEL_URL).port)) as model:
                    model.sendall(b"".join(head) + request.read(sum(lengths)))
                    while piece := model.recv(65536):
                        outer.sendall(piece)

        def accept() -> None:
            while True:
                threading.Thread(target=relay, args=listener.accept()[:1], daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return listener.getsockname()[1], str(certificate)


class Codex(Metered, fleet.Fleet):
    agent = "codex"

    def test_its_own_provider_is_metered_without_a_websocket(self) -> None:
        home = Path(tempfile.mkdtemp(dir=Path.home()))
        self.env["CODEX_HOME"] = str(home)
        config = Path.home().joinpath(".codex/config.toml").read_text()
        own = f'openai_base_url = "{MODEL_URL}/v1"'
        (home / "config.toml").write_text(config.replace('model_provider = "scripted"', own))
        (home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": "dummy"}))
        agent = self.new()
        agent.ask("hello")
        self.assert_counts(agent)
