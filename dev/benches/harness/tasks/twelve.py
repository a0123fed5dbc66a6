"""The tasks. Each contender starts with what a task's comment says, and takes its shortest way."""

import re

from ..project import Project, git
from .script import Task, compiles_with, lines_of, matches, python_becomes, says

UTILS = "bookmarks/utils.py"
AUTH = "src/auth/auth.service.ts"
USERS = "src/users/users.service.ts"
SHOPIFY = "lib/shopify/index.ts"
MODAL = "components/cart/modal.tsx"
SECURITY = "backend/app/core/security.py"
CRUD = "backend/app/crud.py"
VALIDATE = "src/utils/validate-config.ts"
MOVED = "src/config/validate-config.ts"
IMPORT = "import { createUrl } from 'lib/utils';\n"
UNUSED = """def shorten_title(title: str) -> str:
    words = title.split()
    return " ".join(words[:8])
"""
BEFORE_ARGON = "730c6e9e^"

NEW_ERRORS = (
    'a=$(pyright); git stash -q; b=$(pyright); git stash pop -q; diff <(echo "$b") <(echo "$a")'
    " | grep '^>'"
)
BLAME = f"git blame -L :parse_timestamp {UTILS}"
OLD_TEXT = f"git show {BEFORE_ARGON}:{SECURITY}"


def _methods(project: Project) -> list[str]:
    return re.findall(r"^  (?:private )?async (\w+)\(", project.sources[AUTH], re.M)


def _bodies(project: Project) -> list[str]:
    starts = (r"^export async function getCollectionProducts\(", r"(?<=^const )reshapeProducts ")
    patterns = (start + r".*?^\}(?=;?$)" for start in starts)
    return [line for it in patterns for line in lines_of(project, f"HEAD:{SHOPIFY}", it)]


def _uses(project: Project) -> list[str]:
    found = matches(project, r"usersService\.findById\(")
    return [*{file for file, _, _ in found}, *(text for _, _, text in found)]


def _broken(project: Project) -> list[str]:
    found = [it for it in matches(project, r"[ =]normalize_url\(") if it[0] != UTILS]
    return [*{file for file, _, _ in found}, *(f"{line}:" for _, line, _ in found)]


def _authors(project: Project) -> list[str]:
    blame = git(project.root, "blame", "--porcelain", "-L", "106,140", UTILS)
    commits = set(re.findall(r"^([0-9a-f]{7})[0-9a-f]{33} ", blame, re.M))
    return [*commits, *set(re.findall(r"^author (.+)", blame, re.M))]


def _old_function(project: Project) -> list[str]:
    return lines_of(project, f"{BEFORE_ARGON}:{SECURITY}", r"^def verify_password.*?\n\n")


def _users(project: Project) -> list[str]:
    files = {file for file, _, _ in matches(project, r"\bparse_timestamp\b")}
    return ["parse_timestamp", *(files - {UTILS})]


TASKS = (
    # Find the function that gives a safe return URL.
    Task(
        "find by words",
        "linkding",
        glovebox=(("lsp_workspace_symbols", {"query": "safe return url"}),),
        serena=(("find_symbol", {"name_path_pattern": "safe_return", "substring_matching": True}),),
        grep=("git grep -niE 'def .*safe.?return.?url'",),
        check=says(lambda _: [UTILS, "get_safe_return_url"]),
    ),
    # List the methods in this file.
    Task(
        "outline",
        "nestjs-boilerplate",
        glovebox=(("lsp_document_symbols", {"file": AUTH}),),
        serena=(("get_symbols_overview", {"relative_path": AUTH, "depth": 1}),),
        grep=(rf"grep -nE '^  \w.*\(' {AUTH}",),
        check=says(_methods),
    ),
    # Read these two functions of this file.
    Task(
        "read",
        "commerce",
        glovebox=(
            (
                "read_code",
                {"file": SHOPIFY, "symbols": ["getCollectionProducts", "reshapeProducts"]},
            ),
        ),
        serena=tuple(
            (
                "find_symbol",
                {"name_path_pattern": name, "relative_path": SHOPIFY, "include_body": True},
            )
            for name in ("getCollectionProducts", "reshapeProducts")
        ),
        grep=(f"cat {SHOPIFY}",),
        check=says(_bodies),
    ),
    # Find the calls of this file's `UsersService.findById`, which has namesakes.
    Task(
        "references",
        "nestjs-boilerplate",
        glovebox=(("lsp_references", {"symbol": "UsersService.findById"}),),
        serena=(
            (
                "find_referencing_symbols",
                {"name_path": "UsersService/findById", "relative_path": USERS},
            ),
        ),
        grep=("git grep -nw findById -- '*.ts'",),
        check=says(_uses),
    ),
    # A function has just got another parameter. Which type errors are new?
    Task(
        "what broke",
        "linkding",
        edit=(UTILS, "def normalize_url(url: str)", "def normalize_url(url: str, strict: bool)"),
        glovebox=(("lsp_diagnostics", {"base": "HEAD"}),),
        serena=(NEW_ERRORS,),
        grep=(NEW_ERRORS,),
        check=says(_broken),
    ),
    # Move this file, with its imports. A rival must see them before it can rewrite them.
    Task(
        "move a file",
        "nestjs-boilerplate",
        glovebox=(("refactor_move_file", {"file": VALIDATE, "targetFile": MOVED, "apply": True}),),
        serena=(
            f"git mv {VALIDATE} {MOVED}; grep import {MOVED}",
            ("search_for_pattern", {"substring_pattern": "validate-config"}),
            (
                "replace_in_files",
                {
                    "needle": "utils/validate-config",
                    "repl": "config/validate-config",
                    "mode": "literal",
                },
            ),
        ),
        grep=(
            f"git mv {VALIDATE} {MOVED}; grep import {MOVED}; git grep validate-config",
            "git grep -l validate-config | xargs sed -i s,utils/validate-,config/validate-,",
        ),
        check=compiles_with(changed=10),
    ),
    # `createUrl` is undefined on this line of this file. A rival must see how the file imports.
    Task(
        "add an import",
        "commerce",
        edit=(MODAL, IMPORT, "// Imports.\n"),
        glovebox=(("refactor_fix", {"file": MODAL, "line": 114, "apply": True}),),
        serena=(
            ("find_symbol", {"name_path_pattern": "createUrl"}),
            ("read_file", {"relative_path": MODAL, "end_line": 10}),
            (
                "replace_content",
                {
                    "relative_path": MODAL,
                    "needle": "import Image",
                    "repl": IMPORT + "import Image",
                    "mode": "literal",
                },
            ),
        ),
        grep=(
            f"git grep 'export.* createUrl'; head {MODAL}",
            f'sed -i "8a {IMPORT.strip()}" {MODAL}',
        ),
        check=compiles_with(changed=1),
    ),
    # Delete this function of this file, if nothing uses it.
    Task(
        "delete",
        "linkding",
        edit=(UTILS, "def parse_timestamp", f"{UNUSED}\n\ndef parse_timestamp"),
        glovebox=(("refactor_delete", {"symbol": "shorten_title", "apply": True}),),
        serena=(
            ("safe_delete_symbol", {"name_path_pattern": "shorten_title", "relative_path": UTILS}),
        ),
        grep=(f"git grep -nw shorten_title; cat {UTILS}", f"sed -i 106,110d {UTILS}"),
        check=python_becomes(lambda text: text),
    ),
    # Rename this function of this file. With grep, the matches must be seen first.
    Task(
        "rename",
        "full-stack-fastapi-template",
        glovebox=(
            (
                "refactor_rename",
                {"symbol": "get_user_by_email", "newName": "find_user", "apply": True},
            ),
        ),
        serena=(
            (
                "rename_symbol",
                {"name_path": "get_user_by_email", "relative_path": CRUD, "new_name": "find_user"},
            ),
        ),
        grep=(
            "git grep -w get_user_by_email",
            r"git grep -lw get_user_by_email | xargs sed -i 's/\bget_user_by_email\b/find_user/g'",
        ),
        check=python_becomes(lambda text: text.replace("get_user_by_email", "find_user")),
    ),
    # Who last changed the lines of this function of this file, and in which commits?
    Task(
        "blame",
        "linkding",
        glovebox=(("git_blame", {"file": UTILS, "symbol": "parse_timestamp"}),),
        serena=(BLAME,),
        grep=(BLAME,),
        check=says(_authors),
    ),
    # What was this function of this file at this revision?
    Task(
        "old text",
        "full-stack-fastapi-template",
        glovebox=(
            (
                "read_code",
                {"file": SECURITY, "symbol": "verify_password", "revision": BEFORE_ARGON},
            ),
        ),
        serena=(OLD_TEXT,),
        grep=(OLD_TEXT,),
        check=says(_old_function),
    ),
    # Which function does the uncommitted work change, and which files and tests use it?
    Task(
        "review",
        "linkding",
        edit=(UTILS, "timestamp / 1000000,", "timestamp / 1e6,"),
        glovebox=(("analyze_impact", {"base": "HEAD"}),),
        serena=(
            "git diff",
            ("find_referencing_symbols", {"name_path": "parse_timestamp", "relative_path": UTILS}),
        ),
        grep=("git diff", "git grep -nw parse_timestamp"),
        check=says(_users),
    ),
)
