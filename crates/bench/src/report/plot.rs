//! A metric against the number of routes, as SVG.

use itertools::Itertools;

use super::scale::Scale;
use super::summary::figure;

const LEFT: f64 = 64.0;
const RIGHT: f64 = 460.0;
const TOP: f64 = 44.0;
const BOTTOM: f64 = 270.0;
/// Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS: [&str; 7] = ["#777777", "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9"];

pub(super) struct Line<'a> {
    pub(super) name: &'a str,
    pub(super) points: Vec<(f64, f64)>,
}

/// A line's colour follows its place in `lines`, empty ones included. Zero has no place on the axes, so a metric
/// that is all zeros has no plot.
pub(super) fn draw(title: &str, lines: &[Line]) -> Option<String> {
    let points = || lines.iter().flat_map(|line| &line.points);
    let x = Scale::covering(points().map(|it| it.0), (LEFT, RIGHT))?;
    let y = Scale::covering(points().map(|it| it.1), (BOTTOM, TOP))?;

    let mut svg = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 320" font-family="sans-serif" font-size="12">"#.to_owned(),
        r#"<rect width="660" height="320" fill="white"/>"#.to_owned(),
        format!(r#"<text x="{LEFT}" y="24" font-size="14" font-weight="bold">{}</text>"#, escape(title)),
        text((LEFT + RIGHT) / 2.0, BOTTOM + 38.0, "middle", "Routes (both axes are logarithmic)"),
    ];
    for &tick in x.ticks() {
        svg.push(format!(r##"<path d="M{:.1} {TOP}V{BOTTOM}" stroke="#ddd"/>"##, x.pixel(tick)));
        svg.push(text(x.pixel(tick), BOTTOM + 18.0, "middle", &figure(tick)));
    }
    for &tick in y.ticks() {
        svg.push(format!(r##"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="#ddd"/>"##, y.pixel(tick)));
        svg.push(text(LEFT - 8.0, y.pixel(tick) + 4.0, "end", &figure(tick)));
    }
    let mut legend = TOP;
    for (line, colour) in lines.iter().zip(COLOURS.iter().cycle()) {
        let pixels =
            line.points.iter().filter(|it| it.1 > 0.0).map(|it| (x.pixel(it.0), y.pixel(it.1))).collect_vec();
        if pixels.is_empty() {
            continue;
        }
        let path = pixels.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).join(" ");
        svg.push(format!(r#"<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>"#));
        for (x, y) in pixels.into_iter().chain([(RIGHT + 24.0, legend)]) {
            svg.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{colour}"/>"#));
        }
        svg.push(text(RIGHT + 34.0, legend + 4.0, "start", line.name));
        legend += 20.0;
    }
    Some(svg.join("\n") + "\n</svg>\n")
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escape(words))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_spans_the_frame_and_its_name_stays_text() {
        let lines = [Line { name: "<a&b>", points: vec![(100.0, 1.0), (500.0, 0.0), (1000.0, 10.0)] }];
        let svg = draw("Time", &lines).unwrap();
        assert!(svg.contains(r#"points="64.0,270.0 460.0,44.0""#), "{svg}");
        assert!(svg.contains("&lt;a&amp;b>"), "{svg}");
    }
}
