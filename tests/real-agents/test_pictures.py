"""A first prompt with a picture, for the real Codex."""

import tempfile

import fleet
import flows


class Pictures(fleet.Fleet):
    agent = "codex"

    def test_the_model_gets_the_picture_with_the_first_prompt(self) -> None:
        with tempfile.NamedTemporaryFile(suffix=".png") as image:
            image.write(flows.IMAGE)
            image.flush()
            agent = self.new("--image", image.name, "--prompt", "what is this")
        agent.wait_for_finish("p1")
        self.assertTrue(any(request["pictures"] for request in self.requests()))
        self.assertEqual(sum("what is this" in text for text in self.received()), 1)
