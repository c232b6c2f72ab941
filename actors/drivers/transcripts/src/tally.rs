//! Counts each turn once, however many files tell of it.
//!
//! A fork copies its parent's turns, a side question replays one, and the metering proxy sees
//! what a transcript records too. The earliest reading is charged, with the largest counts.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::Turn;
use crate::reading::Reading;

/// Codex writes a response's counts only once the tools that it called have run.
const ECHO_DISTANCE_MAX: Duration = Duration::from_secs(60 * 60);

/// Leaves each turn in one of the readings, which come earliest first.
pub fn settle(readings: &mut [&mut Reading]) {
    let (kept, revisions) = decide(readings);
    for ((reading, turn), (other, larger)) in revisions {
        let larger = readings[other].turns[larger].clone();
        let owner = &mut readings[reading].turns[turn];
        *owner = Turn { at: owner.at, ..larger };
    }
    for (reading, kept) in readings.iter_mut().zip(kept) {
        let mut kept = kept.into_iter();
        reading.turns.retain(|_| kept.next() == Some(true));
    }
    drop_echoes_of_nameless(readings);
}

/// Where a transcript gives a response no id, its echo is known by its counts and its time.
fn drop_echoes_of_nameless(readings: &mut [&mut Reading]) {
    // Not every version tells cache writes from other input.
    let counts = |it: &Turn| (it.tokens.whole_input(), it.tokens.cache_read, it.tokens.output);
    let turns = || readings.iter().flat_map(|reading| &reading.turns);
    let echoes = turns().filter(|turn| turn.is_echo && turn.request.is_none());
    let mut originals: HashMap<_, _> = echoes.map(|echo| (counts(echo), Vec::new())).collect();
    if originals.is_empty() {
        return;
    }
    for turn in turns().filter(|turn| !turn.is_echo && turn.is_nameless()) {
        originals.entry(counts(turn)).and_modify(|times| times.push(turn.at));
    }
    let mut has_original = |echo: &Turn| {
        let Some(times) = originals.get_mut(&counts(echo)) else { return false };
        let near = times
            .iter()
            .position(|at| at.since(echo.at).max(echo.at.since(*at)) <= ECHO_DISTANCE_MAX);
        near.map(|index| times.remove(index)).is_some()
    };
    for reading in readings {
        reading.turns.retain(|turn| !(turn.is_echo && has_original(turn)));
    }
}

/// A reading and a turn in it.
type Place = (usize, usize);

/// Which turns stay, and which of them take their counts from another.
fn decide(readings: &[&mut Reading]) -> (Vec<Vec<bool>>, HashMap<Place, Place>) {
    let mut kept: Vec<_> = readings.iter().map(|it| vec![false; it.turns.len()]).collect();
    let inherited = inherited(readings);
    let count = readings.iter().map(|reading| reading.turns.len()).sum();
    let (mut first, mut further) = (HashMap::with_capacity(count), HashMap::new());
    let mut revisions = HashMap::new();
    let turn_at = |(reading, turn): Place| &readings[reading].turns[turn];
    for echoes in [false, true] {
        for (index, reading) in readings.iter().enumerate() {
            let turns = reading.turns.iter().enumerate().skip(inherited[index]);
            for (position, turn) in turns.filter(|(_, turn)| turn.is_echo == echoes) {
                let place = (index, position);
                let mut owner = *first.entry(turn.id.as_str()).or_insert(place);
                if !echoes && turn_at(owner).request != turn.request {
                    owner = *further.entry((turn.id.as_str(), &turn.request)).or_insert(place);
                }
                kept[index][position] = owner == place;
                if turn_at(owner).request == turn.request
                    && turn.tokens.total() > turn_at(owner).tokens.total()
                {
                    let largest = revisions.entry(owner).or_insert(place);
                    if turn.tokens.total() > turn_at(*largest).tokens.total() {
                        *largest = place;
                    }
                }
            }
        }
    }
    (kept, revisions)
}

/// How many of each reading's first turns are copies, under new ids, of its parent's.
fn inherited(readings: &[&mut Reading]) -> Vec<usize> {
    let mut by_id = HashMap::<_, Vec<_>>::new();
    readings.iter().for_each(|reading| by_id.entry(&reading.id).or_default().push(reading));
    let mut requests = HashMap::new();
    let count = |reading: &'_ &mut Reading| {
        let Some(origin) = reading.forked_from.as_ref().or(reading.parent.as_ref()) else {
            return 0;
        };
        let Some((origin, parents)) = by_id.get_key_value(origin) else { return 0 };
        let known: &HashSet<&String> = match requests.entry(*origin) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let turns = parents.iter().flat_map(|parent| &parent.turns);
                unknown.insert(turns.filter_map(|turn| turn.request.as_ref()).collect())
            }
        };
        let requests = reading.turns.iter().map(|turn| turn.request.as_ref());
        let copied = requests.take_while(|it| it.is_some_and(|request| known.contains(request)));
        if **origin == reading.id { 0 } else { copied.count() }
    };
    readings.iter().map(count).collect()
}
