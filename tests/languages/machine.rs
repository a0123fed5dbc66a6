//! The toolchains of the user who runs the tests, handed to sandboxes that have a private home.

use std::path::{Path, PathBuf};

use authority::{Finder, Programs};
use protocol::ipc::Toolchain;
use testkit::*;

#[derive(Clone)]
pub struct Machine(Toolchain);

impl Machine {
    pub fn with(languages: &[&str]) -> Result<Self, String> {
        let catalog = policies::Catalog::new(&[crate::own::GUIDE.to_string()]).unwrap();
        let finder = Finder {
            catalog,
            programs: Programs::outside(Vec::new()),
            private_dirs: vec![std::env::temp_dir()],
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut found = Toolchain::new();
        for language in languages {
            let policy = finder.catalog.named(language).unwrap();
            found.extend(runtime.block_on(finder.find(policy))?);
            if let Some(need) = policy
                .toolchain
                .iter()
                .find(|need| !need.install.is_empty() && !found.contains_key(&need.name))
            {
                return Err(format!("{} was not found. {}", need.name, need.install));
            }
        }
        Ok(Self(found))
    }

    /// The oldest clangd that is supported.
    pub fn with_clangd_14() -> Result<Self, String> {
        let clangd = Programs::outside(Vec::new()).find("clangd-14").ok_or("clangd-14 was not found")?;
        Ok(Self([("clangd".into(), clangd)].into()))
    }

    pub fn path(&self, name: &str) -> &Path {
        &self.0[name]
    }

    /// Its `PATH` is one directory, `bin` beside the root, that holds these toolchains alone.
    pub fn sandbox(&self, fixture: &str) -> Sandbox {
        let mut sandbox = sandbox!(fixture);
        let go = self.0.get("goroot").map(|root| ("go", root.join("bin/go")));
        let servers =
            ["gopls", "rust-analyzer", "clangd"].map(|name| Some((name, self.0.get(name)?.clone())));
        let lua = self.0.get("launcher").map(|launcher| ("lua-language-server", launcher.clone()));
        for (name, program) in servers.into_iter().chain([go, lua]).flatten() {
            sandbox.base.link(&format!("bin/{name}"), program);
        }
        sandbox.env.insert("PATH", sandbox.base.path("bin").into());
        sandbox.env.extend(self.0.get("rust-src").map(|dir| ("RUST_SRC_PATH", dir.into())));
        sandbox.env.extend(self.0.get("plugins").map(|dir| ("JDTLS_HOME", dir.join("..").into())));
        sandbox.env.extend(self.0.get("jdk").map(|dir| ("JAVA_HOME", dir.into())));
        // A busy machine can take longer than a host would wait.
        sandbox.configure("[limits]\nanswer_seconds = 110");
        sandbox
    }
}

pub fn script(tree: &Tree, relative: &str, body: &str) -> PathBuf {
    // A file that this process writes could stay open in another test's child, and fail to run.
    let text = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&text, format!("#!/bin/sh\n{body}\n")).unwrap();
    succeed(std::process::Command::new("install").arg("-D").arg(text.path()).arg(tree.path(relative)));
    tree.path(relative)
}
