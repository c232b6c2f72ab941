//! Counts each turn once, however many files tell of it.
//!
//! A fork copies its parent's turns, a side question replays one, and the metering proxy sees
//! what a transcript records too. The earliest reading is charged, with the largest counts.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use crate::reading::Reading;

/// Leaves each turn in one of the readings, which come earliest first.
pub fn settle(readings: &mut [&mut Reading]) {
    let (kept, revisions) = decide(readings);
    for ((reading, turn), (other, larger)) in revisions {
        let larger = readings[other].turns[larger].clone();
        let owner = &mut readings[reading].turns[turn];
        *owner = crate::Turn { at: owner.at, ..larger };
    }
    for (reading, kept) in readings.iter_mut().zip(kept) {
        let mut kept = kept.into_iter();
        reading.turns.retain(|_| kept.next() == Some(true));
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
