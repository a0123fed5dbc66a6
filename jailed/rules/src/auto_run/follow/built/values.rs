//! What an expression may hold, as text.

/// Stands for text that is only known at run time.
pub(super) const UNKNOWN: &str = "${_}";
/// Stands for the path of the script that is being read.
pub(super) const OWN_FILE: &str = "${0}";
/// Divides the items of a list.
pub(super) const NEXT_ITEM: &str = "\0";

const MAX_CHOICES: usize = 32;
const MAX_TEXT_BYTES: usize = 1024;

/// It has at least one choice. Whatever is past a limit becomes [`UNKNOWN`], which errs towards more files.
#[derive(Clone)]
pub(super) struct Value(Vec<String>);

impl Value {
    pub fn of(text: &str) -> Self {
        Self::any_of([text.to_owned()])
    }

    pub fn unknown() -> Self {
        Self::of(UNKNOWN)
    }

    pub fn any_of(texts: impl IntoIterator<Item = String>) -> Self {
        let mut choices = Vec::new();
        for (count, text) in texts.into_iter().take(MAX_CHOICES + 1).enumerate() {
            let is_kept = count < MAX_CHOICES && text.len() <= MAX_TEXT_BYTES;
            let text = if is_kept { text } else { UNKNOWN.to_owned() };
            if !choices.contains(&text) {
                choices.push(text);
            }
        }
        if choices.is_empty() { Self::unknown() } else { Self(choices) }
    }

    pub fn choices(&self) -> impl Iterator<Item = String> {
        self.0.iter().cloned()
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(String::len).sum()
    }

    /// At most how many bytes it takes to join these, one after the other.
    pub fn bytes_to_join(parts: &[Self]) -> usize {
        let (mut choices, mut length) = (1, 0);
        let step = |part: &Self| {
            choices = MAX_CHOICES.min(choices * part.0.len());
            length = MAX_TEXT_BYTES.min(length + 1 + part.0.iter().map(String::len).max().unwrap_or(0));
            choices * length
        };
        parts.iter().map(step).sum()
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::any_of(self.choices().chain(other.choices()))
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self::any_of(self.0.iter().map(|text| change(text)))
    }

    /// Each choice of this with each of the other.
    pub fn combine(&self, other: &Self, both: impl Fn(&str, &str) -> String) -> Self {
        let pairs = self.0.iter().flat_map(|one| other.0.iter().map(move |other| (one, other)));
        Self::any_of(pairs.map(|(one, other)| both(one, other)))
    }

    /// Any one item, if it is a list.
    pub fn item(&self) -> Self {
        Self::any_of(self.0.iter().flat_map(|list| list.split(NEXT_ITEM)).map(str::to_owned))
    }

    pub fn joined(parts: &[Self], separator: &str) -> Self {
        let Some((first, rest)) = parts.split_first() else { return Self::of("") };
        rest.iter().fold(first.clone(), |all, part| {
            all.combine(part, |start, end| match start {
                "" => end.to_owned(),
                _ => format!("{start}{separator}{end}"),
            })
        })
    }

    /// A part that starts from the script's own file is a whole path, and replaces those before it.
    pub fn path(parts: &[Self]) -> Self {
        let path = Self::joined(parts, "/");
        path.map(|path| path[path.rfind(OWN_FILE).unwrap_or(0)..].replace(NEXT_ITEM, "/"))
    }

    pub fn beneath(&self, relative: &str) -> Self {
        self.map(|path| format!("{path}/{relative}"))
    }

    /// A format such as `{}/a.py`, with its gaps filled in order.
    pub fn filled(&self, arguments: &[Self]) -> Self {
        let fill = |format: &str, argument: &str| {
            let braces = format.match_indices('{').find(|(at, _)| !format[..*at].ends_with('$'));
            let braces = braces.and_then(|(at, _)| Some(at..=at + format[at..].find('}')?));
            let mut text = format.to_owned();
            if let Some(gap) = braces {
                text.replace_range(gap, argument);
            }
            text
        };
        arguments.iter().fold(self.clone(), |format, argument| format.combine(argument, fill))
    }
}
