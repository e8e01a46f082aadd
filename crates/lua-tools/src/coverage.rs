//! The lines that cases have reached, over all programs.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use portico_lua::Playback;

use crate::file::identity;
use crate::program::LocalProgram;

/// A module that several scripts share counts once.
#[derive(Default)]
pub struct LineCoverage(BTreeMap<PathBuf, FileCoverage>);

pub struct FileCoverage {
    pub file: Arc<str>,
    /// Each line that holds code, with the number of cases that reached it.
    cases_by_line: BTreeMap<u32, usize>,
}

impl LineCoverage {
    pub fn add(&mut self, program: &LocalProgram, playback: &Playback) {
        for (module, coverage) in &playback.coverage {
            let Some(file) = program.file(module.as_ref()) else { continue };
            let empty = || FileCoverage { file: file.name(), cases_by_line: BTreeMap::new() };
            let known = self.0.entry(identity(&file.path)).or_insert_with(empty);
            for line in &coverage.lines {
                *known.cases_by_line.entry(*line).or_default() +=
                    usize::from(coverage.reached.contains(line));
            }
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &FileCoverage> {
        self.0.values()
    }

    /// 0 where no case has run.
    pub fn percent(&self) -> f64 {
        if self.0.is_empty() {
            return 0.0;
        }
        percent(self.files().map(FileCoverage::reached).sum(), self.files().map(FileCoverage::lines).sum())
    }

    pub fn write_lcov(&self, out: &mut dyn Write) -> io::Result<()> {
        for file in self.files() {
            writeln!(out, "SF:{}", file.file.trim_start_matches("./"))?;
            for (line, cases) in &file.cases_by_line {
                writeln!(out, "DA:{line},{cases}")?;
            }
            writeln!(out, "LF:{}\nLH:{}\nend_of_record", file.lines(), file.reached())?;
        }
        Ok(())
    }
}

impl FileCoverage {
    pub fn lines(&self) -> usize {
        self.cases_by_line.len()
    }

    pub fn reached(&self) -> usize {
        self.lines() - self.missed().count()
    }

    pub fn percent(&self) -> f64 {
        percent(self.reached(), self.lines())
    }

    pub fn missed(&self) -> impl Iterator<Item = u32> {
        self.cases_by_line.iter().filter(|(_, cases)| **cases == 0).map(|(line, _)| *line)
    }

    /// `3, 7-12`. A line without code does not end a range.
    pub fn missed_ranges(&self) -> String {
        let runs = self.cases_by_line.iter().chunk_by(|(_, cases)| **cases == 0);
        let missed = runs.into_iter().filter(|(is_missed, _)| *is_missed);
        let ends = missed.filter_map(|(_, run)| run.map(|(line, _)| line).minmax().into_option());
        ends.map(|(first, last)| if first == last { first.to_string() } else { format!("{first}-{last}") })
            .join(", ")
    }
}

/// Rounded down to a tenth, so that only full coverage shows as 100.
fn percent(reached: usize, lines: usize) -> f64 {
    (reached * 1000).checked_div(lines).map_or(100.0, |tenths| tenths as f64 / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missed_lines_join_across_lines_without_code() {
        let cases_by_line = BTreeMap::from([(1, 2), (3, 0), (4, 1), (7, 0), (9, 0), (12, 0)]);
        let file = FileCoverage { file: "a.lua".into(), cases_by_line };
        assert_eq!((file.missed_ranges().as_str(), file.percent()), ("3, 7-12", 33.3));
    }
}
