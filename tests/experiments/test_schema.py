"""The YAML reference is shortened by sharing rows, which must lose no key."""

import json
import re
from pathlib import Path

import pytest

from psybooth.experiments.schema import generated_files

FILES = generated_files()
REFERENCE = FILES[Path("docs/yaml-reference.md")]


@pytest.mark.parametrize("name", ["experiment", "monitor"])
def test_the_reference_has_every_key_with_its_meaning(name):
    schema = json.loads(FILES[Path(f"configs/{name}.schema.json")])
    for part in (schema, *schema["$defs"].values()):
        for key, field in part.get("properties", {}).items():
            meaning = re.escape(" ".join(field.get("description", "").split()))
            assert re.search(rf"[`.]{key}[`.:].*{meaning}", REFERENCE), (part["title"], key)


def test_a_row_that_several_stimuli_have_stands_once_and_names_them():
    (row,) = re.findall(r"^\| `edge_deg` .*", REFERENCE, re.MULTILINE)
    assert "*gabor, noise.*" in row


def test_every_link_within_the_reference_leads_to_a_heading():
    headings = re.findall(r"^#+ (.*)", REFERENCE, re.MULTILINE)
    anchors = {heading.lower().replace(" ", "-") for heading in headings}
    assert set(re.findall(r"\]\(#([^)]+)\)", REFERENCE)) <= anchors
