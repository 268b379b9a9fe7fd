//! XML as the ROS tools accept it, for URDF, SRDF and COLLADA.
//!
//! As in those tools, a prefix is simply part of a name, so it needs no declaration and
//! `<x:origin>` is not `<origin>`. Whatever follows the outermost element is passed over. Entities
//! that a DOCTYPE declares are never expanded, so they cannot read files or fill memory.

use std::borrow::Cow;
use std::error::Error;
use std::fmt::Display;
use std::path::Path;

use quick_xml::escape::unescape;
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;
use quick_xml::{Reader, XmlVersion};

use crate::ImportError;
use crate::error::at_most;
use crate::limits::MAX_XML_NESTING;

/// An element with everything inside it.
pub(crate) struct Element<'a> {
    /// The name as written, less the prefix of the outermost element if that has one.
    pub tag: &'a str,
    pub line: usize,
    pub attributes: Box<[(&'a str, Cow<'a, str>)]>,
    /// The text directly inside it.
    pub text: Cow<'a, str>,
    pub children: Vec<Element<'a>>,
}

impl Element<'_> {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|(_, value)| &**value)
    }

    /// The children with this tag.
    pub fn all(&self, tag: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    /// The first child with this tag.
    pub fn child(&self, tag: &str) -> Option<&Self> {
        self.all(tag).next()
    }

    /// Whether the two say the same, wherever they are in the file.
    pub fn same_as(&self, other: &Self) -> bool {
        (self.tag, &self.attributes, self.text.trim(), self.children.len())
            == (other.tag, &other.attributes, other.text.trim(), other.children.len())
            && self.children.iter().zip(&other.children).all(|(a, b)| a.same_as(b))
    }
}

/// The text of an XML file, in the encoding that its byte-order mark or its declaration gives.
/// Bytes that do not fit that encoding are replaced: they are usually in a comment.
pub(crate) fn read(path: &Path) -> Result<String, ImportError> {
    let bytes = crate::text::read_document(path).map_err(|error| error.in_file(path))?;
    let declared = match Reader::from_reader(bytes.trim_ascii_start()).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoder(),
        _ => None,
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let encoding = declared.map_or(encoding_rs::UTF_8, |encoding| encoding.output_encoding());
    Ok(encoding.decode(&bytes).0.into_owned())
}

/// The outermost element of a document.
pub(crate) fn parse(text: &str) -> Result<Element<'_>, ImportError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut parser = Parser { text, open: Vec::new(), line: 1, prefix: "" };
    parser.run().map_err(|error| {
        let named =
            parser.open.iter().skip(1).find_map(|element| {
                Some(format!("{} {:?}", element.tag, element.attribute("name")?))
            });
        named.into_iter().fold(error, ImportError::at).at_line(parser.line)
    })
}

struct Parser<'a> {
    text: &'a str,
    /// The elements that have started and not ended, outermost first.
    open: Vec<Element<'a>>,
    line: usize,
    /// The outermost element's prefix with its colon, as in `<ns0:COLLADA>`.
    prefix: &'a str,
}

impl<'a> Parser<'a> {
    fn run(&mut self) -> Result<Element<'a>, ImportError> {
        let mut reader = Reader::from_str(self.text);
        reader.config_mut().allow_dangling_amp = true;
        let mut declares_entities = false;
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| match error.source() {
                Some(cause) => ill_formed(cause),
                None => ill_formed(error),
            })?;
            let written = &self.text[start..reader.buffer_position() as usize];
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    self.start(&written[1..=tag.len()], tag.name().into_inner().len())?;
                }
                Event::Text(_) => self.add_text(written.into()),
                Event::CData(data) => self.add_text(data.clone().into_inner()),
                Event::GeneralRef(_) => match unescape(written) {
                    Ok(character) => self.add_text(character),
                    // It could stand for links or geometry, which must not vanish.
                    Err(_) if declares_entities => {
                        return Err(ImportError::new(format!(
                            "the entity {written} is not expanded: write out what it stands for"
                        )));
                    }
                    Err(_) => self.add_text(written.into()),
                },
                Event::DocType(_) => declares_entities |= written.contains("<!ENTITY"),
                Event::Eof => {
                    return Err(match self.open.last() {
                        Some(last) => ill_formed(format!("the file ends inside <{}>", last.tag)),
                        None => ill_formed("the file is empty, or holds no element"),
                    });
                }
                _ => {}
            }
            if matches!(event, Event::End(_) | Event::Empty(_))
                && let Some(mut element) = self.open.pop()
            {
                element.children.shrink_to_fit();
                match self.open.last_mut() {
                    Some(parent) => parent.children.push(element),
                    None => return Ok(element),
                }
            }
            self.line += written.matches('\n').count() + written.matches('\r').count()
                - written.matches("\r\n").count();
        }
    }

    /// `content` is what stands between the angle brackets.
    fn start(&mut self, content: &'a str, name_length: usize) -> Result<(), ImportError> {
        at_most(self.open.len() + 1, MAX_XML_NESTING, "levels of XML elements")?;
        let name = &content[..name_length];
        if self.open.is_empty() {
            self.prefix = name.find(':').map_or("", |colon| &name[..=colon]);
        }
        let attributes = Attributes::new(content, name_length).map(|attribute| {
            let attribute = attribute.map_err(|_| {
                ill_formed(format!("each attribute of <{name}> must be name=\"value\", given once"))
            })?;
            // A lone `&` or an unknown entity stays as it is written.
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            Ok((attribute.key.into_inner(), value.unwrap_or(attribute.value)))
        });
        self.open.push(Element {
            tag: name.strip_prefix(self.prefix).unwrap_or(name),
            line: self.line,
            attributes: attributes.collect::<Result<_, ImportError>>()?,
            text: Cow::default(),
            children: Vec::new(),
        });
        Ok(())
    }

    fn add_text(&mut self, text: Cow<'a, str>) {
        match self.open.last_mut() {
            Some(element) if !element.text.is_empty() => element.text.to_mut().push_str(&text),
            Some(element) if !text.trim_start().is_empty() => element.text = text,
            _ => {}
        }
    }
}

fn ill_formed(cause: impl Display) -> ImportError {
    ImportError::new(format!("this is not well-formed XML: {cause}"))
}
