//! Files that once broke a reader.

use standoff_import::limits::MAX_XML_NESTING;
use standoff_import::robot::RobotReader;

#[test]
fn deeply_nested_xml_is_refused() {
    let read = |tag: &str, levels: usize| {
        let nest = format!("<{tag}>").repeat(levels) + &format!("</{tag}>").repeat(levels);
        let urdf = format!(
            r#"<robot name="r"><link name="a"><collision>{nest}</collision></link></robot>"#
        );
        RobotReader::new().read_str(&urdf, ".").unwrap_err().to_string()
    };
    for tag in ["geometry", "other"] {
        assert!(read(tag, MAX_XML_NESTING - 3).contains("not a valid URDF"));
        for levels in [MAX_XML_NESTING - 2, 20_000] {
            assert_eq!(
                read(tag, levels),
                "line 1: too many levels of XML elements: the limit is 128"
            );
        }
    }
}
