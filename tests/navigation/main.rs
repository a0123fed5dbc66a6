//! The `lsp` toolset, against the real language servers.

use testkit::*;

#[test]
fn smoke() {
    let sandbox = sandbox!("--- a.ts\nexport const a = 1;");
    assert_eq!(complete(&sandbox.serve(&[]).call("lsp_references", json!({"symbol": "a"}))), ["a.ts:1:14"]);
}
