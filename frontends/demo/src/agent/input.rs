//! Turns the bytes from the terminal into keys, pastes and answers to queries.

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Debug, PartialEq, Eq)]
pub enum Input {
    /// Enter is `\r`, and Esc is `\x1b`.
    Key(char),
    Up,
    Down,
    Paste(String),
    /// The terminal echoed the OSC 7501 query.
    StateReportsWanted,
    /// The terminal answered DA1.
    Attributes,
}

/// Takes every whole input from the front of `bytes`, and leaves the rest for the next read.
pub fn drain(bytes: &mut Vec<u8>) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut taken = 0;
    while let Some((length, input)) = first(&bytes[taken..]) {
        taken += length;
        inputs.extend(input);
    }
    bytes.drain(..taken);
    inputs
}

fn first(bytes: &[u8]) -> Option<(usize, Option<Input>)> {
    if let Some(rest) = bytes.strip_prefix(PASTE_START) {
        let end = rest.windows(PASTE_END.len()).position(|window| window == PASTE_END)?;
        let text = String::from_utf8_lossy(&rest[..end]).replace("\r\n", "\n").replace('\r', "\n");
        return Some((PASTE_START.len() + end + PASTE_END.len(), Some(Input::Paste(text))));
    }
    match bytes {
        // It may be Esc or the start of a sequence, which only a pause can tell.
        [] | [0x1b] => None,
        [0x1b, b'[', rest @ ..] => {
            let end = rest.iter().position(|byte| (0x40..=0x7e).contains(byte))?;
            let input = match rest[end] {
                b'c' => Some(Input::Attributes),
                b'A' => Some(Input::Up),
                b'B' => Some(Input::Down),
                _ => None,
            };
            Some((end + 3, input))
        }
        [0x1b, b']', rest @ ..] => {
            let end = rest.iter().position(|byte| matches!(byte, 0x07 | b'\\'))?;
            Some((end + 3, rest.starts_with(b"7501;").then_some(Input::StateReportsWanted)))
        }
        [0x1b, b'\r', ..] => Some((2, Some(Input::Key('\n')))),
        [lead, ..] => {
            let length = (lead.leading_ones() as usize).clamp(1, 4);
            let key = str::from_utf8(bytes.get(..length)?).ok().and_then(|key| key.chars().next());
            Some((length, key.map(Input::Key)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_may_be_cut_at_any_byte() {
        let all = "\x1b]7501;?\x1b\\\x1b[?6cé\x1b[A\x1b[200~one\rtwo\x1b[201~\r".as_bytes();
        for cut in 0..all.len() {
            let mut pending = all[..cut].to_vec();
            let mut inputs = drain(&mut pending);
            pending.extend(&all[cut..]);
            inputs.extend(drain(&mut pending));
            let expected = [
                Input::StateReportsWanted,
                Input::Attributes,
                Input::Key('é'),
                Input::Up,
                Input::Paste("one\ntwo".to_owned()),
                Input::Key('\r'),
            ];
            assert_eq!(inputs, expected, "cut at {cut}");
        }
    }
}
