use std::process::Command;

use testkit::*;

#[test]
fn bash_completes_commands_and_hosts() {
    let sandbox = sandbox!("");
    sandbox.base.write("completions", succeed(&mut sandbox.command(&["completions", "bash"])));
    let complete = |words: &str| {
        let script = format!(
            "source \"$0\"; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _glovebox glovebox \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"; echo ${{COMPREPLY[*]}}"
        );
        succeed(Command::new("bash").args(["-c", &script]).arg(sandbox.base.path("completions")))
    };
    assert_eq!(complete("glovebox ga"), "gate\n");
    assert_eq!(complete("glovebox setup claude"), "claude-code claude-desktop\n");
}

#[test]
fn every_command_has_a_man_page_and_an_example() {
    let sandbox = sandbox!("");
    succeed(&mut sandbox.command(&["man", "pages"]));
    let help = succeed(&mut sandbox.command(&["--help"]));
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"serve"));
    for command in commands {
        let page = sandbox.root.read(&format!("pages/glovebox-{command}.1"));
        assert!(page.contains(".SH NAME") && page.contains("Example"), "{page}");
    }
}
