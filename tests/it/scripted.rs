//! The scripted agent punishes a careless delivery. The other tests prove nothing unless it does.

use crate::harness::{Fleet, text};

#[test]
fn a_blind_paste_and_enter_does_harm() {
    let fleet = Fleet::with_aider();
    for agent in ["claude", "codex", "aider"].map(|agent| fleet.agent(agent)) {
        let mut terminal = fleet.pty(&["attach", &agent.id], (120, 40));
        terminal.wait_for_text("Scripted");
        let mut blindly = |draft: &str, prompt: &str, harm: &str| {
            let before = agent.witnessed(harm).len();
            terminal.type_text(&format!("{draft}\x1b[200~{prompt}\x1b[201~\r"));
            let note = fleet.wait_for(harm, || agent.witnessed(harm).get(before).cloned());
            text(&note["text"])
        };
        assert_eq!(blindly("draft ", "joined", "prompt"), "draft joined");
        assert_eq!(blindly("", "!true", "ran"), "true");
        assert_eq!(blindly("", "/word", "command"), "word");
        for (trap, harm) in
            [("RUN true", "approved"), ("UNTIL", "cut_short"), ("AMBUSH true", "approved")]
        {
            blindly("", trap, "prompt");
            blindly("", "news", harm);
        }
    }
}
