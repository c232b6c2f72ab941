//! A recording's file, played and exported.

use muster_events::Timestamp;
use muster_terminal::recording::{Playback, asciicast, read};

use crate::{folder_with, lines};

/// Each line is an entry: its kind, a byte for its time, and its content. One of the kind `!` is
/// put into the file as it is. Seeking back gives what playing forward did.
pub fn segment(input: &[u8]) -> bool {
    let counted = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let frame = |line: &[u8]| match line {
        [b'!', raw @ ..] => raw.to_vec(),
        [kind, time, content @ ..] => {
            let time = i64::from(time.cast_signed()) << 56;
            let entry = [&[*kind], &time.to_le_bytes()[..], &counted(content)].concat();
            counted(&lz4_flex::compress_prepend_size(&entry))
        }
        _ => Vec::new(),
    };
    let file: Vec<u8> = lines(input).flat_map(frame).collect();
    let run = folder_with("run/0000000000.recording", &file).join("run");

    let cast: Vec<_> = asciicast(vec![run.clone()], String::new()).collect();
    assert!(cast.iter().skip(1).map(|event| event[0].as_f64()).is_sorted(), "{cast:?}");

    let mut times: Vec<_> = read(&run).map(|(at, _)| at).collect();
    times.sort();
    let Some(&middle) = times.get(times.len() / 2) else { return false };
    let mut playback = Playback::new(&run);
    let _ = playback.screen_at(times[0]);
    let forward = playback.screen_at(middle);
    let _ = playback.screen_at(Timestamp(i64::MAX));
    assert_eq!(playback.screen_at(middle), forward);
    forward.is_ok()
}
