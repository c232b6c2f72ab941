"""The real Codex."""

import fleet
import flows

TIER = {"alias": "T", "args": ["-m", "scripted-large", "-c", 'model_reasoning_effort="high"']}


class Codex(flows.Thorough, fleet.Fleet):
    agent = "codex"
    config = {"agents": {"codex": {"models": {"tiers": [TIER]}}}}
    model, effort = "scripted-large", "high"

    def test_a_background_job_shows_after_the_turn(self) -> None:
        agent = self.new()
        agent.ask('CALL exec_command {"cmd": "sleep 600", "yield_time_ms": 500}')
        agent.wait("a job", lambda: agent.row()["background_jobs"] == 1)
