//! An agent's command line while it is put together from the user's arguments and muster's own.

#[derive(Clone, Debug, Default)]
pub struct Arguments(pub Vec<String>);

impl Arguments {
    pub fn add<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        self.0.extend(words.into_iter().map(str::to_owned));
    }

    /// Some agents refuse a flag that is given twice.
    pub fn add_flag(&mut self, flag: &str) {
        if !self.0.iter().any(|word| word == flag) {
            self.add([flag]);
        }
    }

    pub fn take_flag(&mut self, flag: &str) {
        self.0.retain(|word| word != flag);
    }

    /// Goes before the first option, and so after any words that lead to the agent's program.
    pub fn insert_subcommand<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        let at = self.0.iter().position(|word| word.starts_with('-')).unwrap_or(self.0.len());
        self.0.splice(at..at, words.into_iter().map(str::to_owned));
    }

    /// Removes every use of the option that has these names, and gives its last value.
    pub fn take(&mut self, names: &[&str]) -> Option<String> {
        let mut words = std::mem::take(&mut self.0).into_iter();
        let mut value = None;
        while let Some(word) = words.next() {
            match word.split_once('=') {
                Some((name, joined)) if names.contains(&name) => value = Some(joined.to_owned()),
                _ if names.contains(&word.as_str()) => value = words.next(),
                _ => self.0.push(word),
            }
        }
        value
    }

    /// Leaves the option at most once, with `value` if there is one and else as last given.
    pub fn replace(&mut self, names: &[&str], value: Option<&str>) {
        let given = self.take(names);
        if let Some((name, value)) = names.first().zip(value.or(given.as_deref())) {
            self.add([*name, value]);
        }
    }
}

/// The model that these arguments pin.
pub fn pinned_model(words: &[String]) -> Option<String> {
    Arguments(words.to_vec()).take(&["--model", "-m"])
}
