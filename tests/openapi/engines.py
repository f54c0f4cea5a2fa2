"""The verdicts of Python's and JavaScript's regular expressions on the schema of a string."""

import json
import shutil
import subprocess

import pytest
from jsonschema import Draft4Validator

# Only the keywords that a pattern or a format becomes. Validators set the Unicode flag.
_SCRIPT = """
const [schemas, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
const fits = (schema, text) =>
  (!("pattern" in schema) || new RegExp(schema.pattern, "u").test(text)) &&
  (!schema.not || !fits(schema.not, text)) &&
  (schema.allOf ?? []).every((each) => fits(each, text)) &&
  (schema.anyOf ?? [{}]).some((each) => !Object.keys(each).length || fits(each, text));
console.log(JSON.stringify(schemas.map((schema) => texts.filter((text) => fits(schema, text)))));
"""


def taken_in_python(schemas, texts):
    """For each schema, the texts that fit it."""
    return [list(filter(Draft4Validator(schema).is_valid, texts)) for schema in schemas]


def taken_in_javascript(schemas, texts):
    if not shutil.which("node"):
        pytest.skip("needs node on PATH")
    given = json.dumps([schemas, texts]).encode()
    return json.loads(subprocess.check_output(["node", "-e", _SCRIPT], input=given))
