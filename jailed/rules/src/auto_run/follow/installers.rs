//! Installers that their makers tell everyone to pipe to a shell. Running one needs review, but is no attack.

/// Only the tool's makers can publish under these addresses.
#[rustfmt::skip]
const ADDRESSES: &[&str] = &[
    "sh.rustup.rs", "astral.sh", "bun.sh/install", "bun.com/install", "deno.land/install.sh", "get.volta.sh",
    "get.pnpm.io", "fnm.vercel.app/install", "mise.run", "mise.jdx.dev/install.sh", "pixi.sh/install.sh",
    "install.python-poetry.org", "get.docker.com", "get.sdkman.io", "deb.nodesource.com", "just.systems/install.sh",
    "taskfile.dev/install.sh", "install.determinate.systems", "nixos.org/nix/install", "dot.net/v1/dotnet-install.sh",
    "aka.ms/install-azd.sh", "aka.ms/InstallAzureCLIDeb", "claude.ai/install.sh", "cursor.com/install",
    "opencode.ai/install", "ollama.com/install.sh", "starship.rs/install.sh", "tailscale.com/install.sh",
    "golangci-lint.run/install.sh", "raw.githubusercontent.com/nvm-sh/nvm/master",
    "raw.githubusercontent.com/Homebrew/install/HEAD",
];

/// Whether a statement names a known installer, and nothing else that could be an address.
pub(crate) fn are_all_known(statement: &str) -> bool {
    let is_known = |word: &str| {
        let address =
            word.strip_prefix("https://").filter(|address| !address.contains(['$', '%', '\\', '{', '[']));
        let is_below = |rest: &str| rest.is_empty() || rest.starts_with('/') && !rest.contains("..");
        address.is_some_and(|address| {
            ADDRESSES.iter().any(|known| address.strip_prefix(known).is_some_and(is_below))
                // Its releases are under tags.
                || address.strip_prefix("raw.githubusercontent.com/nvm-sh/nvm/v").is_some_and(|rest| !rest.contains(".."))
        })
    };
    let download = statement.split('|').next().unwrap_or_default();
    let words = download.split(|c: char| c.is_whitespace() || "\"'()".contains(c));
    // An option can hold an address too, or send the request elsewhere.
    let redirects = |word: &str| match word.strip_prefix("--") {
        Some(name) => {
            ["proxy", "config", "resolve", "connect-to"].iter().any(|it| name.starts_with(it))
                || name.contains('.') && !name.starts_with("tlsv")
        }
        None => word.starts_with('-') && word.contains(['x', 'K', '.']),
    };
    if words.clone().any(redirects) || statement[download.len()..].contains("://") {
        return false;
    }
    let mut addresses = words
        .filter(|word| !word.starts_with(['-', '/']) && word.len() > 1 && word.contains(['.', '$']))
        .peekable();
    let downloads = statement.matches("curl ").count() + statement.matches("wget ").count();
    downloads == 1 && addresses.peek().is_some() && addresses.all(is_known)
}
