//! Says whether a robot's model is fit to use, worst first.

use std::collections::HashSet;

use standoff_core::Error;
use standoff_core::robot::Robot;

use super::{LeftOut, LinkFit, Reason, Refusals, RobotModel, TightPair};

/// The short report has this many lines of one kind, and this many names on a line.
const SHOWN: usize = 5;

/// Margins in metres, each with the share of free poses that the fit may refuse without a warning.
const ALLOWED_REFUSALS: [(f32, f64); 2] = [(0.0, 0.03), (0.01, 0.10)];

/// A share of fewer free poses than this is too rough to warn of.
const ENOUGH_FREE: usize = 30;

/// What a user should know of a robot's model, in words.
#[derive(Debug, Default)]
pub struct Report {
    sections: Vec<Section>,
}

/// Findings of one kind, worst first.
#[derive(Debug)]
struct Section {
    level: Level,
    lines: Vec<Line>,
    /// What the lines are about, for saying how many more there are.
    subject: &'static str,
}

/// Some text, and names to list after it.
#[derive(Debug)]
struct Line(String, Vec<String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Warning,
    Note,
    /// Only in the full report.
    Detail,
}

impl Section {
    /// At most `most` lines with as many names on each, and then how many more there are.
    fn lines(&self, most: usize) -> Vec<String> {
        let more = |count: usize| count.checked_sub(most).filter(|&more| more > 0);
        let line = |Line(text, names): &Line| {
            let listed = names[..names.len().min(most)].join(", ");
            let rest =
                more(names.len()).map(|more| format!(" and {more} more")).unwrap_or_default();
            format!("{text} {listed}{rest}").trim_end().to_owned()
        };
        let rest = more(self.lines.len())
            .map(|more| format!("{more} more {}; to list them, add --full-report", self.subject));
        self.lines.iter().take(most).map(line).chain(rest).collect()
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self(text, Vec::new())
    }
}

impl Report {
    /// What can be told without the meshes.
    pub fn of_robot(robot: &Robot) -> Self {
        let mut report = Self::default();
        if robot.pairs().next().is_none() {
            let text =
                "no pairs of links are checked, so the robot can never be found to hit itself";
            report.add(Level::Warning, "", [text.to_owned()]);
        }
        let self_only = robot.links().filter(|(link, _)| robot.is_self_only(*link));
        let text =
            "the SRDF keeps these links for self-collision, so they meet no obstacle or payload:";
        report.add_whole_list(text, self_only.map(|(_, name)| shown(name)));
        if robot.has_margins() {
            let usual = 1e3 * robot.least_margin(None);
            let text = format!(
                "the SRDF's margins are kept: {usual} mm for each pair that has none of its own"
            );
            report.add(Level::Note, "", [text]);
        }
        report
    }

    /// Everything that was found. Judging the fit takes some thousands of poses.
    pub fn of_model(model: &RobotModel) -> Result<Self, Error> {
        let mut report = Self::of_robot(&model.robot());
        report.add(
            Level::Warning,
            "warnings about the files",
            model.warnings().iter().map(ToString::to_string),
        );
        report.add_left_out(model.left_out());
        report.add_tight_pairs(model);
        if !model.is_exact && model.fits().iter().any(|fit| fit.vertices > 0) {
            report.add_fits(model)?;
        }
        let shaped: HashSet<_> = model.fits().iter().map(|fit| fit.link.as_str()).collect();
        let bare = model.robot().links().map(|link| link.1).filter(|name| !shaped.contains(name));
        let bare: Vec<_> = bare.map(shown).collect();
        let text = "these links have no shape, and are not checked:";
        report.add(Level::Note, "", (!bare.is_empty()).then(|| Line(text.into(), bare)));
        let (checked, left_out) = (model.robot().pairs().count(), model.left_out().len());
        report.add(
            Level::Note,
            "",
            [format!("{checked} pairs of links are checked, and {left_out} left out")],
        );
        report.sections.sort_by_key(|section| section.level);
        Ok(report)
    }

    /// Whether anything calls for a look.
    pub fn has_warnings(&self) -> bool {
        self.sections.iter().any(|section| section.level == Level::Warning)
    }

    /// The warnings alone, with every finding of one kind in one text.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let warnings = self.sections.iter().filter(|section| section.level == Level::Warning);
        warnings.map(|section| section.lines(usize::MAX).join("\n"))
    }

    /// The lines to print, warnings first. Unless it is `full`, it has a few of each kind and no details.
    pub fn lines(&self, full: bool) -> impl Iterator<Item = String> {
        let wanted =
            self.sections.iter().filter(move |section| full || section.level != Level::Detail);
        wanted.flat_map(move |section| {
            let start = if section.level == Level::Warning { "warning: " } else { "" };
            let lines = section.lines(if full { usize::MAX } else { SHOWN });
            lines.into_iter().map(move |line| format!("{start}{line}"))
        })
    }

    /// A note whose names are never cut short, since each is something that goes unchecked.
    fn add_whole_list(&mut self, text: &str, names: impl Iterator<Item = String>) {
        let names: Vec<_> = names.collect();
        self.add(
            Level::Note,
            "",
            (!names.is_empty()).then(|| format!("{text} {}", names.join(", "))),
        );
    }

    fn add(
        &mut self,
        level: Level,
        subject: &'static str,
        lines: impl IntoIterator<Item = impl Into<Line>>,
    ) {
        let lines: Vec<_> = lines.into_iter().map(Into::into).collect();
        if !lines.is_empty() {
            self.sections.push(Section { level, lines, subject });
        }
    }

    fn add_left_out(&mut self, left_out: &[LeftOut]) {
        // The user has already decided about a pair that they or their MJCF disabled.
        let (mut doubtful, others): (Vec<_>, Vec<_>) = left_out.iter().partition(|pair| {
            pair.reason == Reason::HairApart
                || pair.touches_sometimes()
                    && ![Reason::Disabled, Reason::Mjcf].contains(&pair.reason)
        });
        // Neighbours are expected to touch at the ends of their travel. Of the others, the worst touch
        // most often, unless they do so nearly always and are probably built that way.
        let doubt = |pair: &LeftOut| {
            (pair.reason != Reason::Adjacent, pair.touching.min(1.0 - pair.touching))
        };
        doubtful.sort_by(|a, b| doubt(b).partial_cmp(&doubt(a)).expect("shares are numbers"));
        let warning = |pair: &&LeftOut| {
            let ([a, b], percent) =
                (pair.links.each_ref().map(|name| shown(name)), 100.0 * pair.touching);
            let what = match pair.reason {
                Reason::Srdf => format!("the SRDF disables {a} against {b}"),
                reason => format!("a rule leaves out {a} against {b} ({reason})"),
            };
            let when = match percent {
                0.0 => "may touch in poses that were not sampled".into(),
                _ => format!("touch in {percent:.2}% of sampled poses"),
            };
            format!("{what}, which {when}; to check them, add --enable {a},{b}")
        };
        self.add(
            Level::Warning,
            "pairs are left out although they touch in some poses",
            doubtful.iter().map(warning),
        );
        let line = |pair: &&LeftOut| {
            let ([a, b], percent) =
                (pair.links.each_ref().map(|name| shown(name)), 100.0 * pair.touching);
            format!(
                "left out: {a} against {b} ({}; touching in {percent:.2}% of sampled poses)",
                pair.reason
            )
        };
        let unshown = doubtful.iter().skip(SHOWN).filter(|pair| pair.reason == Reason::Srdf);
        self.add_whole_list(
            "the SRDF also disables these, which touch in some poses:",
            unshown.copied().map(against),
        );
        // Sampling can miss a touch, so every pair that a rule leaves out is named.
        for reason in [Reason::Adjacent, Reason::AlwaysTouching, Reason::HairApart] {
            let pairs = left_out.iter().filter(|pair| pair.reason == reason);
            self.add_whole_list(&format!("left out as {reason}:"), pairs.map(against));
        }
        self.add(Level::Detail, "", others.iter().map(line));
    }

    fn add_tight_pairs(&mut self, model: &RobotModel) {
        let mut tight: Vec<_> = model.tight_pairs().iter().collect();
        tight.sort_by(|a, b| a.largest_gap.total_cmp(&b.largest_gap));
        let (touching, apart): (Vec<&TightPair>, Vec<_>) =
            tight.into_iter().partition(|pair| pair.margin == 0.0);
        let touching = touching.iter().map(|pair| {
            let [a, b] = pair.links.each_ref().map(|name| shown(name));
            format!("{a} and {b} are not proven apart in any sampled pose; to leave them out, add --disable {a},{b}")
        });
        self.add(Level::Warning, "checked pairs are never clear", touching);
        let apart = apart.iter().map(|pair| {
            let ([a, b], gap, margin) = (pair.links.each_ref().map(|name| shown(name)), 1e3 * pair.largest_gap, 1e3 * pair.margin);
            format!("tight pair: {a} and {b} are never more than {gap:.1} mm apart; the model offers a margin of {margin:.1} mm for them")
        });
        self.add(Level::Note, "pairs are tight", apart);
    }

    fn add_fits(&mut self, model: &RobotModel) -> Result<(), Error> {
        for (margin, allowed) in ALLOWED_REFUSALS {
            let refusals = model.refusals(margin)?;
            let Refusals { free, refused, hairline, .. } = refusals;
            let is_high =
                free >= ENOUGH_FREE && (refused - hairline) as f64 > allowed * free as f64;
            let level = if is_high { Level::Warning } else { Level::Note };
            self.add(level, "", [refusals_line(margin, &refusals, is_high)]);
        }
        let farthest =
            model.fits().iter().max_by(|a, b| a.added_distance.total_cmp(&b.added_distance));
        self.add(
            Level::Note,
            "",
            farthest.map(|fit| {
                format!(
                    "the fit stands up to {:.2} mm from a mesh, on {}",
                    1e3 * fit.added_distance,
                    shown(&fit.link)
                )
            }),
        );
        self.add(Level::Detail, "", fit_table(model.fits()));
        Ok(())
    }
}

fn against(pair: &LeftOut) -> String {
    pair.links.each_ref().map(|name| shown(name)).join(" against ")
}

fn refusals_line(margin: f32, refusals: &Refusals, is_high: bool) -> Line {
    let Refusals { sampled, free, refused, hairline, ref blamed, .. } = *refusals;
    let mut text = format!("at a margin of {} mm, ", 1e3 * margin);
    if free == 0 {
        return format!("{text}none of {sampled} sampled poses is free").into();
    }
    let percent = 100.0 * refused as f64 / free as f64;
    text += &format!("the fit refuses {percent:.1}% of free poses ({refused} of {free})");
    if hairline > 0 {
        text += &format!(", {hairline} of them free by under 0.1 mm");
    }
    if is_high {
        text += "; give it more --flash";
    }
    if !blamed.is_empty() {
        text += "; to blame:";
    }
    Line(text, blamed.iter().map(|(link, poses)| format!("{} ({poses})", shown(link))).collect())
}

fn fit_table(fits: &[LinkFit]) -> impl Iterator<Item = String> {
    let width = fits.iter().map(|fit| shown(&fit.link).chars().count()).fold(4, usize::max).min(60);
    let header = format!(
        "{:width$}  shapes  vertices  added (mm)  added volume  capsule radius (mm)",
        "link"
    );
    let row = move |fit: &LinkFit| {
        let volume =
            fit.added_volume.map_or("open mesh".into(), |share| format!("{:.1}%", 100.0 * share));
        let (name, added, radius) =
            (shown(&fit.link), 1e3 * fit.added_distance, 1e3 * fit.capsule_radius);
        format!(
            "{name:width$}  {:6}  {:8}  {added:10.2}  {volume:>12}  {radius:19.1}",
            fit.shapes, fit.vertices
        )
    };
    [header].into_iter().chain(fits.iter().map(row))
}

/// A name with nothing in it that a terminal would act on.
fn shown(name: &str) -> String {
    name.escape_debug().to_string()
}
