//! The names by which JavaScript's frameworks and runners find code that nothing else names.

use std::path::Path;

use crate::typescript::components::Kind;

const HTTP_METHODS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS ALL";
/// A part of a path, the exports that something looks for in such a file, and what does.
const EXPORTS: [(&[&str], &str, &str); 16] = [
    (&["/route.", "/+server.", "/pages/", "/routes/", "/api/"], HTTP_METHODS, "a router"),
    (
        &["/app/", "/pages/"],
        "getServerSideProps getStaticProps getStaticPaths generateMetadata generateStaticParams generateViewport \
         metadata viewport dynamic dynamicParams revalidate runtime maxDuration config",
        "a framework",
    ),
    (&["/middleware.", "/proxy."], "middleware proxy config onRequest", "a framework"),
    (&["/instrumentation."], "register onRequestError", "Next.js"),
    (
        &["/+page.", "/+layout.", "/+server."],
        "load actions prerender ssr csr trailingSlash entries config snapshot fallback",
        "SvelteKit",
    ),
    (&["/+page@", "/+layout@"], "snapshot", "SvelteKit"),
    (
        &["/hooks."],
        "handle handleError handleFetch handleValidationError init reroute transport",
        "SvelteKit",
    ),
    (&["/params/"], "match", "SvelteKit"),
    (&["/pages/"], "prerender partial", "Astro"),
    (&["/content.config.", "/content/config.", "/live.config."], "collections", "Astro"),
    (&["/src/actions/index.", "/src/actions."], "server", "Astro"),
    (&["/middleware/index."], "onRequest", "Astro"),
    (&[".mdx"], "components meta metadata frontmatter frontMatter toc", "a site's generator"),
    (
        &["/routes/", "/root."],
        "loader action clientLoader clientAction meta links headers handle shouldRevalidate ErrorBoundary Route",
        "a router",
    ),
    (&["/migrations/", "/seeds/"], "up down seed", "a migration tool"),
    (&["/handler", "/lambda", "/functions/"], "handler", "a function's host"),
];
/// Base classes call these without always declaring them.
const HOOKS: &str = "_read _write _writev _transform _flush _final _destroy _construct connectedCallback \
    disconnectedCallback attributeChangedCallback observedAttributes getDerivedStateFromProps defaultProps";

pub fn of_export(path: &Path, name: &str) -> Option<String> {
    let path = protocol::all_slashed(path);
    let fits = |(parts, names, _): &&(&[&str], &str, &str)| {
        names.split_whitespace().any(|known| known == name) && parts.iter().any(|part| path.contains(part))
    };
    EXPORTS.iter().find(fits).map(|(.., reader)| format!("{reader} looks for that name in such a file"))
}

/// For what a component declares at its top, exported or not.
pub fn of_component(kind: Kind, name: &str) -> Option<String> {
    let reader = match (kind, name) {
        (Kind::Astro, "Props") => "Astro",
        (Kind::Svelte, "$$Props" | "$$Events" | "$$Slots") => "Svelte",
        _ => return None,
    };
    Some(format!("{reader} takes the component's type from that name"))
}

pub fn is_hook(name: &str) -> bool {
    HOOKS.split_whitespace().any(|hook| hook == name)
        || name.starts_with("ngOn")
        || name.starts_with("component")
}
