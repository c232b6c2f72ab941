"""The real Copilot CLI and OpenCode."""

import json

import fleet
import flows


class Copilot(flows.Brief, fleet.Fleet):
    agent = "copilot"


class OpenCode(flows.Brief, fleet.Fleet):
    agent = "opencode"

    def setUp(self) -> None:
        super().setUp()
        # By default it runs commands unasked.
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"permission": {"bash": "ask"}})
        # With a plugin it first tries to install a package, for over a minute without a network.
        self.env["npm_config_offline"] = "true"

    def test_a_limit_holds_prompts(self) -> None:
        agent = self.new("--here", "--prompt", "CREDIT")
        agent.wait_for_state("limited")
        agent.wait_for_hold(agent.send("later"), "limited")
