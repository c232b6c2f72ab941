//! Reads the token counts out of a reply as it passes: Anthropic's messages, and OpenAI's
//! responses and chat completions, streamed or whole.

use muster_events::limits::{NAME_CHARS_MAX, PROXY_EVENT_BYTES_MAX};
use muster_events::{Timestamp, Tokens, one_line};
use muster_transcripts::Turn;
use serde::Deserialize;
use serde_json::Value;

const ID_CHARS_MAX: usize = 200;

#[derive(Default)]
pub struct Tally {
    /// Known from the first byte, since not every provider says so in a header.
    is_stream: Option<bool>,
    /// The line of a stream so far, or all of any other reply.
    unread: Vec<u8>,
    is_too_long: bool,
    turn: Turn,
}

/// An event, or the message or response in it. All else that it says is skipped unread.
#[derive(Deserialize)]
struct Part {
    id: Option<String>,
    model: Option<String>,
    usage: Option<Value>,
    #[serde(alias = "response")]
    message: Option<Box<Part>>,
}

impl Tally {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.is_stream = self.is_stream.or(bytes.trim_ascii().first().map(|byte| *byte != b'{'));
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.is_too_long |= self.unread.len() + piece.len() > PROXY_EVENT_BYTES_MAX;
            if !self.is_too_long {
                self.unread.extend_from_slice(piece);
            }
            if self.is_stream != Some(false) && piece.ends_with(b"\n") {
                self.read();
            }
        }
    }

    /// `None` for a reply that used no tokens, such as an error.
    pub fn finish(mut self, at: Timestamp) -> Option<Turn> {
        self.read();
        (self.turn.tokens.total() > 0).then_some(Turn { at, ..self.turn })
    }

    fn read(&mut self) {
        let text = std::mem::take(&mut self.unread);
        let json = text.strip_prefix(b"data:").unwrap_or(&text);
        if !std::mem::take(&mut self.is_too_long)
            && let Ok(mut part) = serde_json::from_slice::<Part>(json)
        {
            self.take(part.message.take().map_or(part, |inner| *inner));
        }
    }

    fn take(&mut self, Part { id, model, usage, .. }: Part) {
        let Some(usage) = usage else { return };
        let count = |paths: &[&str]| {
            paths.iter().find_map(|path| usage.pointer(path)?.as_u64()).unwrap_or_default()
        };
        let detail = |name| {
            count(&[
                &format!("/input_tokens_details/{name}"),
                &format!("/prompt_tokens_details/{name}"),
            ])
        };
        // OpenAI counts cached tokens as part of the input, and Anthropic beside it.
        let mut told = Tokens::disjoint(Tokens {
            input: count(&["/input_tokens", "/prompt_tokens"]),
            output: count(&["/output_tokens", "/completion_tokens"]),
            cache_read: detail("cached_tokens"),
            cache_write: detail("cache_write_tokens"),
        });
        told.cache_read = told.cache_read.max(count(&["/cache_read_input_tokens"]));
        told.cache_write = told.cache_write.max(count(&["/cache_creation_input_tokens"]));

        // A later event repeats or raises each count, or leaves it out.
        let turn = &mut self.turn;
        turn.tokens += told - turn.tokens;
        turn.hour_cache_write =
            turn.hour_cache_write.max(count(&["/cache_creation/ephemeral_1h_input_tokens"]));
        turn.model = model.map(|it| one_line(&it, 2 * NAME_CHARS_MAX)).or(turn.model.take());
        if let Some(id) = id {
            turn.id = one_line(&id, ID_CHARS_MAX);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANTHROPIC: &str = concat!(
        "event: message_start\r\n",
        r#"data: {"type":"message_start","message":{"id":"msg_1","model":"a","usage":{"input_tokens":7,"cache_read_input_tokens":50,"cache_creation_input_tokens":9,"output_tokens":1}}}"#,
        "\r\n\r\n",
        r#"data: {"type":"content_block_delta","delta":{"text":"é \"usage\":{\"input_tokens\":99}"}}"#,
        "\n\n",
        r#"data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":30}}"#,
        "\n\n",
    );
    const RESPONSES: &str = concat!(
        r#"data: {"type":"response.created","response":{"id":"resp_1","usage":null}}"#,
        "\n\n",
        r#"data:{"type":"response.completed","response":{"id":"resp_1","model":"b","usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60},"output_tokens":5}}}"#,
    );
    const WHOLE: &str = "\n{\"id\": \"chat_1\", \"model\": \"c\",\n\"usage\": {\"prompt_tokens\": 3,\n\"completion_tokens\": 4}}\n";

    fn tally(reply: &str, piece_bytes: usize) -> Option<String> {
        let mut tally = Tally::default();
        reply.as_bytes().chunks(piece_bytes).for_each(|piece| tally.feed(piece));
        let Turn { id, model, tokens, .. } = tally.finish(Timestamp(0))?;
        let Tokens { input, output, cache_read, cache_write } = tokens;
        Some(format!("{id} {} {input} {output} {cache_read} {cache_write}", model?))
    }

    #[test]
    fn counts_are_the_same_in_pieces_of_any_size() {
        for (reply, counts) in [
            (ANTHROPIC, "msg_1 a 7 30 50 9"),
            (RESPONSES, "resp_1 b 40 5 60 0"),
            (WHOLE, "chat_1 c 3 4 0 0"),
        ] {
            for size in 1..=reply.len() {
                assert_eq!(tally(reply, size).as_deref(), Some(counts), "pieces of {size}");
            }
        }
    }

    #[test]
    fn a_broken_stream_counts_as_far_as_it_got_and_a_huge_event_hides_no_other() {
        assert_eq!(tally(&ANTHROPIC[..ANTHROPIC.len() - 9], 64).unwrap(), "msg_1 a 7 1 50 9");
        let huge = format!("data: {}\n{RESPONSES}", "x".repeat(PROXY_EVENT_BYTES_MAX));
        assert_eq!(tally(&huge, 1 << 20).unwrap(), "resp_1 b 40 5 60 0");
    }

    #[test]
    fn an_error_or_an_estimate_is_no_turn() {
        for reply in ["", "<html>", r#"{"input_tokens":9}"#, r#"{"error":{},"usage":"none"}"#] {
            assert_eq!(tally(reply, 5), None);
        }
    }
}
