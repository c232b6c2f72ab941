//! The results, as a Markdown table.

pub const MEGABYTE: f64 = 1e6;

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
}

pub struct Row {
    work: String,
    unit: Unit,
    muster: f64,
    baseline: (&'static str, f64),
    ratio_max: Option<f64>,
}

impl Row {
    /// It is only for information, until it is given a bound.
    pub fn new(work: &str, unit: Unit, muster: f64, baseline: (&'static str, f64)) -> Self {
        Self { work: work.to_owned(), unit, muster, baseline, ratio_max: None }
    }

    pub fn at_most(self, ratio: f64) -> Self {
        Self { ratio_max: Some(ratio), ..self }
    }

    pub fn holds(&self) -> bool {
        self.ratio_max.is_none_or(|bound| self.ratio() <= bound)
    }

    fn ratio(&self) -> f64 {
        self.muster / self.baseline.1
    }
}

pub fn print(rows: &[(&str, Row)]) {
    println!("| Topic | Work | muster | Baseline | Ratio | At most |\n|---|---|---|---|---|---|");
    for (topic, row) in rows {
        let Row { work, unit, baseline: (name, baseline), .. } = row;
        let [muster, baseline] = [row.muster, *baseline].map(|amount| unit.show(amount));
        let bound = row.ratio_max.map(|bound| bound.to_string()).unwrap_or_default();
        let verdict = if row.holds() { "" } else { " **missed**" };
        let ratio = digits(row.ratio(), 2);
        println!(
            "| {topic} | {work} | {muster} | {name}: {baseline} | {ratio} | {bound}{verdict} |"
        );
    }
}

impl Unit {
    fn show(self, amount: f64) -> String {
        let (scale, name) = match (self, amount.abs()) {
            (Self::Seconds, 1.0..) => (1.0, "s"),
            (Self::Seconds, 1e-3..) => (1e-3, "ms"),
            (Self::Seconds, _) => (1e-6, "µs"),
            (Self::Bytes, 1e4..) => (MEGABYTE, "MB"),
            (Self::Bytes, _) => return format!("{amount} B"),
        };
        format!("{} {name}", digits(amount / scale, 3))
    }
}

/// With so many significant digits, or below 1 at least two decimals.
fn digits(number: f64, count: i32) -> String {
    let decimals = match number.abs() {
        0.0 => 0,
        size @ ..10.0 => (count - 1 - size.log10().floor() as i32).max(2),
        size => (count - 1 - size.log10().floor() as i32).max(0),
    };
    format!("{number:.0$}", decimals as usize)
}
