"""The installed language servers, unjailed, with the settings that glovebox gives them."""

from .lsp import Launch
from .product import Glovebox
from .project import Project

TYPESCRIPT_SETTINGS = {
    "tsserver": {"automaticTypeAcquisition": {"enabled": False}},
    "suggest": {"autoImports": False},
    "preferences": {"useAliasesForRenames": False},
}
TY_SETTINGS = {"configuration": {"src": {"respect-ignore-files": False}}}


def launch_for(glovebox: Glovebox, project: Project) -> Launch:
    # ty writes standard library stubs under HOME.
    home = glovebox.scratch / "bare-home"
    home.mkdir(exist_ok=True)
    env = {"HOME": str(home)}
    if project.language == "typescript":
        argv = (glovebox.provider("typescript", "tsc"), "--lsp", "--stdio")
        return Launch(argv, {"runExternalCode": False}, {"js/ts": TYPESCRIPT_SETTINGS}, env)
    ty = glovebox.provider("python", "ty")
    return Launch((ty, "server"), {"untrustedWorkspace": True}, {"ty": TY_SETTINGS}, env)
