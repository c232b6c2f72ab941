"""The real Codex."""

import fleet
import flows

TIER = {"alias": "T", "args": ["-m", "scripted-large", "-c", 'model_reasoning_effort="high"']}


class Codex(flows.Thorough, fleet.Fleet):
    agent = "codex"
    config = {"agents": {"codex": {"models": {"tiers": [TIER]}}}}
    model, effort = "scripted-large", "high"
    trust_keys = ("enter",)
