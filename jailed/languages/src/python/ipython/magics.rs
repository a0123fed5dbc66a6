//! What IPython's magics do with their arguments and with their cells.

use super::Mask;

/// They run, or describe, the Python that follows their options.
const TAKE_CODE: &str = "time timeit prun memit debug pinfo pinfo2 psource pdoc pdef pfile";
/// The options of those that are followed by a value.
pub const OPTIONS_WITH_VALUE: [&str; 9] = ["-n", "-r", "-p", "-v", "-l", "-s", "-T", "-D", "-b"];
/// They take the words of a command line. IPython also runs these without their `%`.
const TAKE_WORDS: &str = "pip conda mamba micromamba uv cd ls ll pwd cat cp mv rm mkdir rmdir pushd popd env set_env \
    run load pycat matplotlib pylab load_ext reload_ext unload_ext autoreload config precision pdb xmode gui \
    tensorboard watermark history who whos reset sx system bash sh script writefile file";
const PYTHON_CELLS: &str = "time timeit prun memit debug capture";
const PROSE_CELLS: &str = "markdown latex html HTML svg SVG javascript js";
const SHELL_CELLS: &str = "bash sh sx system ! cmd";
/// They can bind any name.
const BIND_NAMES: &str = "run pylab store cython aimport sql R bigquery";

fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|known| known == name)
}

pub fn takes_code(name: &str) -> bool {
    is_among(TAKE_CODE, name)
}

pub fn takes_words(name: &str) -> bool {
    is_among(TAKE_WORDS, name)
}

pub fn binds_names(name: &str, arguments: &str) -> bool {
    is_among(BIND_NAMES, name)
        || (name == "capture" && arguments.split_whitespace().any(|word| !word.starts_with('-')))
        || (is_among("bash sh script", name) && ["--out", "--err"].iter().any(|it| arguments.contains(it)))
}

/// What lies under a cell magic. `None` for Python.
pub fn body(name: &str) -> Option<Mask> {
    match () {
        () if is_among(PYTHON_CELLS, name) => None,
        () if is_among(PROSE_CELLS, name) => Some(Mask::Prose),
        () if is_among(SHELL_CELLS, name) => Some(Mask::Shell),
        () => Some(Mask::Unread),
    }
}
