"""MkDocs hooks that lay the site out as the repository is, so that its links work in both.

The README's table of pages is the site's menu, and each public package gets a reference page.
"""

import logging
import re
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
CONTENT = ("README.md", "CHANGELOG.md", "LICENSE", "docs/*.md", "docs/*.svg", "bench/README.md")
LINKED = ("examples/*.py", "bench/figures.sh", ".github/workflows/*.yml")
# streamparse.ijson has ijson's own interface, which ijson documents.
PACKAGES = ("", ".arrow", ".aws", ".benchkit", ".dask", ".kube", ".openapi")
REFERENCE = {f"reference/streamparse{name}.md": f"streamparse{name}" for name in PACKAGES}


def paths(*patterns):
    return [str(p.relative_to(ROOT)) for pattern in patterns for p in sorted(ROOT.glob(pattern))]


def on_config(config):
    readme = (ROOT / "README.md").read_text("utf-8")
    listed = re.findall(r"^\| \[.+?\]\((docs/[\w-]+\.md)\)", readme, re.MULTILINE)
    config.nav = [
        {"Start here": "README.md"},
        {"Manual": list(dict.fromkeys(listed + paths("docs/*.md")))},
        {"API reference": [{package: page} for page, package in REFERENCE.items()]},
        {"Project": ["CHANGELOG.md", {"Scenarios": "bench/README.md"}]},
    ]


def on_files(files, config):
    theme = [file for file in files if file.src_dir != config.docs_dir]
    ours = [File(path, str(ROOT), config.site_dir, False) for path in paths(*CONTENT, *LINKED)]
    reference = [
        File.generated(config, page, content=reference_page(package))
        for page, package in REFERENCE.items()
    ]
    return Files(theme + ours + reference)


def reference_page(package):
    """mkdocstrings reads only our source, so another library's class is named, not described."""
    module, text = import_module(package), f"# {package}\n\n::: {package}\n"
    for name in module.__all__:
        value = getattr(module, name)
        if isinstance(value, type) and not value.__module__.startswith("streamparse"):
            text += f'\n<h3 id="{package}.{name}"><code>{name}</code></h3>\n\n'
            text += f"This is `{value.__module__}.{value.__name__}`.\n"
    return text


def on_page_content(html, page, **_):
    """A public name that the reference lacks fails the strict build."""
    if package := REFERENCE.get(page.file.src_uri):
        for name in import_module(package).__all__:
            if f'id="{package}.{name}"' not in html:
                logging.getLogger("mkdocs.hooks").warning(
                    f"{package}.{name} is not in the reference"
                )
