use testkit::*;

use crate::WRITES;

#[test]
fn git_accepts_the_repository_and_none_is_made_twice() {
    let sandbox = sandbox!("--- a.ts\n--- linked/.git\ngitdir: elsewhere");
    let mut host = sandbox.serve(WRITES);
    let before = sandbox.root.contents();
    for arguments in [
        json!({"initialBranch": "a\n[core]"}),
        json!({"bare": true}),
        json!({"path": "a.ts"}),
        json!({"path": "linked"}),
    ] {
        failure(&host.call("git_init", arguments), "INVALID_ARGUMENT");
    }
    failure(&host.call("git_init", json!({"path": ".."})), "PATH_OUTSIDE_WORKSPACE_BOUNDARY");
    assert_eq!(sandbox.root.contents(), before);

    let made =
        host.call("git_init", json!({"path": sandbox.root.0, "initialBranch": "trunk", "bare": false}));
    assert_eq!(made["applied"], true, "{made}");
    sandbox.root.git(&["add", "a.ts"]);
    sandbox.root.git(&["commit", "-qm", "First"]);
    sandbox.root.git(&["fsck", "--strict"]);
    assert_eq!(host.call("git_status", json!({}))["branch"], "trunk");
    let before = sandbox.root.contents();
    assert!(failure(&host.call("git_init", json!({})), "INVALID_ARGUMENT").contains("already"));
    assert_eq!(sandbox.root.contents(), before);
}
