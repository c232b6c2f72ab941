"""Two profiles of one agent, and a way to run a turn on either."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from fleet import MODEL_LOG, MUSTER, PATIENCE_SECONDS, Fleet, Json

# What lets each agent start without a dialog, as `offline` wrote it for the usual folder.
SETTINGS = {
    "claude": ".claude.json",
    "codex": ".codex/config.toml",
    "copilot": ".copilot/config.json",
    "opencode": ".config/opencode/opencode.json",
}


class Accounts(Fleet):
    # The arguments for a turn without a terminal, in which tools run unasked.
    headless: list[str] = []

    def setUp(self) -> None:
        super().setUp()
        # With a plugin, OpenCode first tries to install a package.
        self.env["npm_config_offline"] = "true"
        self.scratch = Path(tempfile.mkdtemp(dir=Path.home()))
        self.folders = {name: self.scratch / f"{name} folder" for name in ("one", "two")}
        for folder in self.folders.values():
            folder.mkdir()
            shutil.copy(Path.home() / SETTINGS[self.agent], folder)
        self.configure()

    def configure(self, **more: Any) -> None:
        profiles = {
            name: {"agent": self.agent, "config_dir": str(folder)}
            for name, folder in self.folders.items()
        }
        config = {**self.config, "setup": {"default_profile": "one"}, "profiles": profiles, **more}
        Path(self.env["MUSTER_HOME"], "config.yaml").write_text(json.dumps(config))

    def deploy(self, **content: Any) -> None:
        self.configure(deploy=content)
        self.muster("deploy", "--profile", "one")

    def write(self, name: str, text: str) -> str:
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return str(path)

    def turn(self, prompt: str, profile: str = "one") -> Json:
        """Runs one turn through `muster run`, and gives the model's last request."""
        self.muster("run", "--profile", profile, "--", *self.headless, stdin=prompt)
        return self.last_request()

    def last_request(self) -> Json:
        lines = MODEL_LOG.read_bytes()[self.log_start :].splitlines()
        return [entry for entry in map(json.loads, lines) if entry["kind"] != "side"][-1]

    def said_by(self, *args: str, stdin: str = "") -> str:
        """All that a command prints, however it ends."""
        done = subprocess.run(
            [MUSTER, *args],
            input=stdin,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        return done.stdout + done.stderr
