"""The examples in docs/kubernetes-logins.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs/kubernetes-logins.md"


def test_python(server):
    program = "".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL))
    # In a new process, because the official client reads KUBECONFIG when it is imported.
    environment = {**os.environ, "KUBECONFIG": str(server.kubeconfig)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed == "default\nNamespace\n"
