//! Files that once broke a reader.

use standoff_import::limits::MAX_XML_NESTING;
use standoff_import::robot::RobotReader;

#[test]
fn deeply_nested_xml_is_refused() {
    let read = |levels: usize| {
        let nest = "<other>".repeat(levels) + &"</other>".repeat(levels);
        let urdf = format!(r#"<robot name="r"><link name="a">{nest}</link></robot>"#);
        RobotReader::new().read_str(&urdf, ".")
    };
    assert!(read(MAX_XML_NESTING - 2).is_ok());
    for levels in [MAX_XML_NESTING - 1, 20_000] {
        assert_eq!(
            read(levels).unwrap_err().to_string(),
            "line 1, link \"a\": too many levels of XML elements: the limit is 128"
        );
    }
}
