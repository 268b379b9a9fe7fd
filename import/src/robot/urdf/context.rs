//! Reading a URDF's elements and attributes, with messages that name the line and the link or joint.

use std::collections::HashSet;
use std::fmt::Display;

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use crate::text::number;
use crate::xml::Element;
use crate::{ImportError, Warning};

/// The xacro elements that only define something, and so hide nothing unless it is used.
const XACRO_DEFINITIONS: [&str; 3] = ["property", "arg", "macro"];

/// Two ways to give a rotation agree if no entry of their matrices differs by more: four decimals' worth.
const SAME_ROTATION: f64 = 1e-3;

pub(super) struct Context<'a> {
    /// The major and minor version of the format.
    pub version: (u32, u32),
    pub warnings: Vec<Warning>,
    /// Whether Tesseract takes each collision mesh as its convex hull, unless the mesh says otherwise.
    pub makes_convex: bool,
    xacro_prefixes: Vec<&'a str>,
    /// The link or joint that is being read, such as `link "base"`.
    owner: Option<String>,
    /// The causes that are given only once.
    said: HashSet<String>,
}

impl<'a> Context<'a> {
    pub fn new(root: &'a Element) -> Self {
        let version = root.attribute("version").and_then(|text| {
            let (major, minor) = text.trim().split_once('.')?;
            Some((major.parse().ok()?, minor.parse().ok()?))
        });
        let declared = root.attributes.iter().filter(|(_, address)| address.contains("xacro"));
        let declared = declared.filter_map(|(key, _)| key.strip_prefix("xmlns:"));
        Self {
            version: version.unwrap_or((1, 0)),
            warnings: Vec::new(),
            xacro_prefixes: declared.chain(["xacro"]).collect(),
            owner: None,
            makes_convex: root.attribute("tesseract:make_convex").is_some_and(is_true),
            said: HashSet::new(),
        }
    }

    /// Starts on a link or a joint, and gives its name.
    pub fn enter(&mut self, element: &Element) -> Result<String, ImportError> {
        self.owner = None;
        let name = self.text(element, "name")?;
        self.owner = Some(format!("{} {name:?}", element.tag));
        self.refuse_xacro_in(element)?;
        super::unknown::name_all(element, self);
        Ok(name.into())
    }

    pub fn fault(&self, element: &Element, cause: impl Display) -> ImportError {
        self.owner.iter().fold(ImportError::new(cause), ImportError::at).at_line(element.line)
    }

    pub fn warn(&mut self, element: &Element, cause: impl Display) {
        self.warnings.push(Warning(self.fault(element, cause)));
    }

    /// Warns only at the first place, since a macro repeats its fault in every link that it makes.
    pub fn warn_once(&mut self, element: &Element, cause: String) {
        if self.said.insert(cause.clone()) {
            self.warn(element, cause);
        }
    }

    pub fn is_xacro(&self, element: &Element) -> bool {
        element.tag.split_once(':').is_some_and(|(prefix, _)| self.xacro_prefixes.contains(&prefix))
    }

    /// Refuses a child of `parent` that xacro should have replaced, perhaps by shapes or links.
    pub fn refuse_xacro_in(&self, parent: &Element) -> Result<(), ImportError> {
        let is_unexpanded = |child: &&Element| {
            let name = child.tag.split_once(':').unwrap_or_default().1;
            self.is_xacro(child) && !XACRO_DEFINITIONS.contains(&name)
        };
        parent.children.iter().find(is_unexpanded).map_or(Ok(()), |child| Err(self.xacro(child)))
    }

    fn xacro(&self, element: &Element) -> ImportError {
        let advice = "this is unexpanded xacro: run `xacro FILE -o robot.urdf` and give that file";
        self.fault(element, advice)
    }

    /// The first of some elements that should be one, as in ROS. Another that differs is warned of.
    pub fn first<'e, 't>(
        &mut self,
        mut elements: impl Iterator<Item = &'e Element<'t>>,
    ) -> Option<&'e Element<'t>> {
        let first = elements.next()?;
        if let Some(other) = elements.find(|other| !other.same_as(first)) {
            let (tag, line) = (first.tag, first.line);
            let cause =
                format!("this <{}> is ignored: the <{tag}> on line {line} counts", other.tag);
            self.warn(other, cause);
        }
        Some(first)
    }

    /// An attribute that must be there.
    pub fn text<'e>(&self, element: &'e Element, key: &str) -> Result<&'e str, ImportError> {
        match element.attribute(key) {
            Some(text) if text.contains("${") || text.contains("$(") => Err(self.xacro(element)),
            Some(text) => Ok(text),
            None => Err(self.fault(element, format!("<{}> has no `{key}`", element.tag))),
        }
    }

    /// An attribute that must be there, with `N` numbers that may be infinite.
    pub fn any_numbers<const N: usize>(
        &self,
        element: &Element,
        key: &str,
    ) -> Result<[f64; N], ImportError> {
        let words = self.text(element, key)?.split_whitespace();
        let bad = |cause: String| self.bad_value(element, key, cause);
        let numbers: Result<Vec<f64>, _> = words.map(number).collect();
        let numbers = numbers.map_err(|error| bad(error.to_string()))?;
        if numbers.iter().any(|number| number.is_nan()) {
            return Err(bad("a number is NaN".into()));
        }
        let wanted = if N == 1 { "one number".into() } else { format!("{N} numbers") };
        let found = numbers.len();
        numbers.try_into().map_err(|_| bad(format!("it needs {wanted}, and has {found}")))
    }

    /// An attribute that must be there, with `N` numbers that `f32` can hold.
    pub fn numbers<const N: usize>(
        &self,
        element: &Element,
        key: &str,
    ) -> Result<[f64; N], ImportError> {
        let numbers = self.any_numbers(element, key)?;
        if !numbers.iter().all(|&number| (number as f32).is_finite()) {
            return Err(self.bad_value(element, key, "a number is infinite or too large"));
        }
        Ok(numbers)
    }

    /// As [`numbers`](Self::numbers), for an attribute that may be left out.
    pub fn optional<const N: usize>(
        &self,
        element: &Element,
        key: &str,
    ) -> Result<Option<[f64; N]>, ImportError> {
        element.attribute(key).map(|_| self.numbers(element, key)).transpose()
    }

    pub fn bad_value(&self, element: &Element, key: &str, cause: impl Display) -> ImportError {
        self.fault(element, format!("`{key}` of <{}>: {cause}", element.tag))
    }

    /// The transform that the `<origin>` in `parent` gives.
    pub fn origin(&mut self, parent: &Element) -> Result<DAffine3, ImportError> {
        let Some(origin) = self.first(parent.all("origin")) else { return Ok(DAffine3::IDENTITY) };
        let position = self.optional(origin, "xyz")?.map_or(DVec3::ZERO, DVec3::from);
        // Roll about X, then pitch about Y, then yaw about Z, all fixed axes.
        let angles = self.optional(origin, "rpy")?.map(|[roll, pitch, yaw]| {
            DMat3::from_rotation_z(yaw)
                * DMat3::from_rotation_y(pitch)
                * DMat3::from_rotation_x(roll)
        });
        if origin.attribute("quat_xyzw").is_some() && self.version < (1, 1) {
            let cause = "`quat_xyzw` is used here, but ROS needs <robot version=\"1.1\"> for it";
            self.warn_once(origin, cause.into());
        }
        let xyzw = self.quaternion(origin, "quat_xyzw", |numbers| numbers)?;
        let wxyz = self.quaternion(origin, "wxyz", |[w, x, y, z]| [x, y, z, w])?;
        // Tesseract's files give an `rpy` of zero beside `wxyz`, and it lets `wxyz` win.
        let angles = angles.filter(|angles| wxyz.is_none() || *angles != DMat3::IDENTITY);
        let ways = [("rpy", angles), ("quat_xyzw", xyzw), ("wxyz", wxyz)];
        let given: Vec<_> = ways.into_iter().filter_map(|(key, way)| Some((key, way?))).collect();
        if let Some([a, b]) =
            given.array_windows().find(|[a, b]| !a.1.abs_diff_eq(b.1, SAME_ROTATION))
        {
            return Err(
                self.fault(origin, format!("`{}` and `{}` disagree: give only one", a.0, b.0))
            );
        }
        let rotation = given.last().map_or(DMat3::IDENTITY, |way| way.1);
        Ok(DAffine3::from_mat3_translation(rotation, position))
    }

    fn quaternion(
        &self,
        origin: &Element,
        key: &str,
        to_xyzw: fn([f64; 4]) -> [f64; 4],
    ) -> Result<Option<DMat3>, ImportError> {
        let Some(numbers) = self.optional(origin, key)? else { return Ok(None) };
        let unit = DVec4::from(to_xyzw(numbers)).try_normalize();
        let unit = unit.ok_or_else(|| self.bad_value(origin, key, "it has zero length"))?;
        Ok(Some(DMat3::from_quat(DQuat::from_vec4(unit))))
    }
}

pub(super) fn is_true(text: &str) -> bool {
    text.trim().eq_ignore_ascii_case("true") || text.trim() == "1"
}
