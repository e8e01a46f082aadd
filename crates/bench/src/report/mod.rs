//! Samples, and the files that are made of them: `results.md`, `samples.json` and a plot for each metric.

mod metric;
mod plot;
mod scale;
mod summary;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Serialize;

pub(crate) use metric::Metric;
pub(crate) use summary::Summary;

pub(crate) struct Report {
    folder: PathBuf,
    series: Vec<Series>,
}

#[derive(Serialize)]
struct Series {
    #[serde(flatten)]
    metric: Metric,
    contender: String,
    routes: usize,
    samples: Vec<f64>,
}

/// Takes the samples of one contender at one size.
pub(crate) struct Row<'a> {
    series: &'a mut Vec<Series>,
    contender: &'a str,
    routes: usize,
}

impl Row<'_> {
    pub(crate) fn add(&mut self, metric: Metric, samples: impl IntoIterator<Item = f64>) {
        let (contender, routes) = (self.contender, self.routes);
        match self.series.iter_mut().find(|it| it.is(metric, contender, routes)) {
            Some(series) => series.samples.extend(samples),
            None => {
                let samples = samples.into_iter().collect();
                self.series.push(Series { metric, contender: contender.to_owned(), routes, samples });
            }
        }
    }
}

impl Series {
    fn is(&self, metric: Metric, contender: &str, routes: usize) -> bool {
        self.metric == metric && self.contender == contender && self.routes == routes
    }
}

impl Report {
    pub(crate) fn new(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Self { folder: folder.to_owned(), series: Vec::new() })
    }

    pub(crate) fn row<'a>(&'a mut self, contender: &'a str, routes: usize) -> Row<'a> {
        Row { series: &mut self.series, contender, routes }
    }

    pub(crate) fn save(&self) -> Result<()> {
        fs::write(self.folder.join("samples.json"), serde_json::to_string(&self.series)?)?;
        fs::write(self.folder.join("results.md"), self.tables())?;
        for metric in self.metrics() {
            let lines = self.contenders().map(|name| {
                let median = |routes| Some((routes as f64, self.summary(metric, name, routes)?.median));
                plot::Line { name, points: self.sizes().filter_map(median).collect() }
            });
            if let Some(svg) = plot::draw(&metric.heading(), &lines.collect_vec()) {
                fs::write(self.folder.join(metric.name).with_extension("svg"), svg)?;
            }
        }
        Ok(())
    }

    pub(crate) fn tables(&self) -> String {
        self.metrics().map(|metric| self.table(metric)).join("\n")
    }

    fn table(&self, metric: Metric) -> String {
        let sizes = self.sizes().map(|size| format!("{} routes", summary::figure(size as f64))).join(" | ");
        let rows = self.contenders().filter_map(|name| {
            let cells = self.sizes().map(|routes| self.summary(metric, name, routes)).collect_vec();
            let text = cells.iter().map(|cell| cell.map_or("–".to_owned(), |it| it.to_string())).join(" | ");
            cells.iter().any(Option::is_some).then(|| format!("| {name} | {text} |\n"))
        });
        let rule = "---|".repeat(self.sizes().count());
        format!("| {} | {sizes} |\n|---|{rule}\n{}", metric.heading(), rows.collect::<String>())
    }

    fn summary(&self, metric: Metric, contender: &str, routes: usize) -> Option<Summary> {
        Summary::of(&self.series.iter().find(|it| it.is(metric, contender, routes))?.samples)
    }

    fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.series.iter().map(|it| it.metric).unique()
    }

    fn contenders(&self) -> impl Iterator<Item = &str> {
        self.series.iter().map(|it| it.contender.as_str()).unique()
    }

    fn sizes(&self) -> impl Iterator<Item = usize> {
        self.series.iter().map(|it| it.routes).sorted().dedup()
    }
}

pub(crate) fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_marks_a_missing_size_and_leaves_out_a_contender_with_no_samples() {
        let mut report = Report { folder: PathBuf::new(), series: Vec::new() };
        report.row("Floor", 100).add(Metric::CREATE_TO_TRAFFIC, [5.0]);
        report.row("A", 1000).add(Metric::PEAK_MEMORY, [40.0]);
        assert_eq!(
            report.table(Metric::PEAK_MEMORY),
            "| Control plane's peak memory, MiB | 100 routes | 1,000 routes |\n|---|---|---|\n| A | – | 40 |\n"
        );
    }
}
