use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitInit {
    path: Option<PathBuf>,
    initial_branch: Option<String>,
    /// Another server's argument.
    #[schemars(extend("unlisted" = true))]
    bare: Option<bool>,
}

impl Tool for GitInit {
    const NAME: &'static str = "git_init";
    const DESCRIPTION: &'static str = "Makes a repository where no .git exists.";
    const CAN_WRITE: bool = true;

    fn writes(_: &Arguments) -> bool {
        true
    }

    async fn run(self, cx: &Context) -> Result<Answer> {
        if self.bare == Some(true) {
            return Err(Code::InvalidArgument.because(
                "a bare repository would put git's configuration where no rule withholds it. Use `git init --bare`",
            ));
        }
        let branch = self.initial_branch.unwrap_or("main".into());
        let dir = analysis::init_repository(cx, self.path.as_deref(), branch.clone()).await?;
        let fields = json!({"applied": true, "path": cx.label(&dir), "branch": Shown::line(&branch)});
        let status = Status::complete(Covered::one("Wrote its files"));
        let summary =
            shown!("Made a repository in {}, on {}", Shown::line(dir.display()), Shown::line(branch));
        Ok(Answer::new(status, summary, Shown::default(), fields))
    }
}
