"""Fuzz the reader against `json.load`.

    pip install atheris
    python -m fuzz FOLDER -max_total_time=600

FOLDER keeps the inputs that were found, so that a later run goes on from them. An input that fails
is saved there as `crash-...`; name that file in place of FOLDER to run it again. Other arguments
are libFuzzer's.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["streamparse._reader", "streamparse._api"]):
    import streamparse._api.rewrite.splicing
    import streamparse._reader.decode.user_types
    import streamparse._reader.path.rfc9535
    import streamparse._reader.walk.documents  # noqa: F401
    from fuzz import cases, checks

# Short enough that no integer or nesting comes near the interpreter's limits.
MAX_SIZE = 400


def main():
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    place = Path(sys.argv[1])
    defaults = [f"-max_len={MAX_SIZE}", "-timeout=20"]
    if not place.is_file():
        place.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(cases.seeds()):
            (place / f"seed-{number}").write_bytes(seed)
        defaults.append(f"-artifact_prefix={place}/")
    atheris.Setup(
        [sys.argv[0], *defaults, *sys.argv[1:]],
        lambda data: checks.check(cases.read_case(data)),
        custom_mutator=lambda data, size, seed: cases.mutate(data, size, seed, atheris.Mutate),
    )
    atheris.Fuzz()


main()
