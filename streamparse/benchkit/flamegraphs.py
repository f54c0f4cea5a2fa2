"""memray's flamegraphs as pages that open offline."""

import hashlib
import io
import os
import re
from contextlib import redirect_stdout
from pathlib import Path

from memray.commands import main as memray

_SCRIPT = re.compile(r'<script type="text/javascript">(.*?)</script>', re.DOTALL)


def write_flamegraph(capture: Path, page: Path, scripts: Path) -> None:
    """Write the page of what was allocated at the peak.

    An offline page embeds over 4 MB of libraries. They go to the folder `scripts`, once for all
    pages, which keeps a report of hundreds of pages small enough to upload.
    """

    def share(script: re.Match[str]) -> str:
        code = script[1].encode()
        if len(code) < 10_000:
            return script[0]
        shared = scripts / f"{hashlib.sha256(code).hexdigest()[:16]}.js"
        if not shared.exists():
            shared.write_bytes(code)
        return f'<script src="{os.path.relpath(shared, page.parent)}"></script>'

    with redirect_stdout(io.StringIO()):
        status = memray(["flamegraph", "--no-web", "--force", "-o", str(page), str(capture)])
    if status:
        raise RuntimeError(f"memray could not make {page} from {capture}")
    scripts.mkdir(exist_ok=True)
    page.write_text(_SCRIPT.sub(share, page.read_text("utf-8")), "utf-8")
