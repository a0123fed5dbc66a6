//! macOS has many spellings of one path.

use testkit::*;

#[test]
fn every_spelling_of_a_root_is_that_root() {
    let sandbox = sandbox!("--- caf\u{e9}/a.ts\nexport const a = 1;\n--- caf\u{e9}/id_rsa\ncanary");
    let real = sandbox.root.path("caf\u{e9}").to_str().unwrap().to_owned();
    let spellings = [
        real.strip_prefix("/private").expect("the temporary directory lies in /private").to_owned(),
        format!("/System/Volumes/Data{real}"),
        real.replace('\u{e9}', "e\u{301}"),
        real.replace("caf", "CAF"),
    ];
    for root in spellings {
        assert_eq!(sandbox.json(&["doctor", "--root", &root])["roots"], json!([real]));
        let read = |name: &str| {
            let arguments = json!({"file": format!("{root}/{name}")}).to_string();
            sandbox.json(&["call", "read_code", &arguments, "--root", &real])
        };
        assert!(read("A.TS").to_string().contains("export const a"), "{root}");
        // The filesystem folds a long s to a plain one.
        failure(&read("id_r\u{17f}a"), "PATH_IS_SECRET");
    }
}
