import pytest

from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.data.rows import read_rows
from pytest_ifevalcode.repos.mining.drafts import SampleDraft
from pytest_ifevalcode.repos.mining.history import Commit
from pytest_ifevalcode.repos.mining.sample_file import SampleFile

COMMIT = Commit("12345678", "0", "Fix it", [])
PROMPT = "null: 'é'\n\n  # indented \x1b\n---\n- end"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "# only a comment"),
        ("a.yaml", "\ufeff- id: mine\r\n  prompt: |\r\n    no line end"),
        ("a.YML", "  - id: mine\n"),
        ("a.yaml", "[{id: mine}]"),
        ("a.yaml", "id: mine\n"),
        ("a.yaml", "defaults: {setup: make}\nsamples:\n  - id: mine\n"),
        ("a.yaml", "samples:\n- id: mine\ndefaults: {setup: make}\n"),
        ("a.jsonl", '{"defaults": {"setup": "make"}}\n{"id": "mine"}'),
    ],
)
@pytest.mark.parametrize("prompt", [PROMPT, "Two\n\nlines"])
def test_a_sample_is_added_to_a_file_of_any_layout_and_changes_no_byte(
    tmp_path, name, text, prompt
):
    path = tmp_path / name
    path.write_bytes(text.encode())
    before = [row.get("id") for row in read_rows(path)]
    draft = SampleDraft({"id": COMMIT.id, "prompt": prompt, "setup": ""}, {"reference.patch": b""})
    SampleFile(path, tmp_path).add(COMMIT, draft)
    *old, new = read_rows(path)
    assert path.read_bytes().startswith(text.encode())
    assert [row.get("id") for row in old] == before
    assert (new.get("prompt"), new.get("repo"), new.get("setup")) == (prompt, ".", None)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "", "must end in .yaml or .jsonl"),
        ("a.yaml", "- id: [", "a.yaml, line"),
        ("a.jsonl", '[{"id": "mine"}]', "cannot be added at its end"),
    ],
)
def test_a_file_that_cannot_be_added_to_is_refused_and_kept(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        SampleFile(tmp_path / name, tmp_path)
    assert [each.read_text() for each in tmp_path.iterdir()] == [text]
