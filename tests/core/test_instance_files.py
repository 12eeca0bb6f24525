import json
import pickle

import pytest

import morl
from morl.benchmarks import CollectingTraveller
from morl.core.files import write_atomically

BATCH = CollectingTraveller(width=5, n_resources=3, amounts=(0.2, 3.0)).sample(3, seed=1)


@pytest.mark.parametrize("name", ["batch.jsonl", "new/folder/batch.json"])
def test_instances_come_back_whole(tmp_path, name):
    morl.save_instances(BATCH, tmp_path / name)
    assert [each.to_dict() for each in morl.load_instances(tmp_path / name)] == [
        each.to_dict() for each in BATCH
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_read(tmp_path, encoding):
    text = "\r\n\r\n".join(json.dumps(each.to_dict()) for each in BATCH)
    (tmp_path / "batch.jsonl").write_bytes(text.encode(encoding))
    assert morl.load_instances(tmp_path / "batch.jsonl") == BATCH


def test_an_id_depends_on_content_and_not_on_spelling():
    plain = morl.instance_from_dict({"domain": "traveller"})
    spelt = morl.instance_from_dict({"gamma": 1, "width": 4.0, "format": 1, "domain": "traveller"})
    assert plain.id == spelt.id == pickle.loads(pickle.dumps(plain)).id
    assert plain.id != plain.replace(gamma=0.5).id


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "holds no instances"),
        ('{"domain": "traveller"}\n{"domain": "traveller", "widht": 3}', "line 2.*mean 'width'"),
        ('[{"domain": "traveller"}, {"domain": "traveler"}]', "instance 2.*mean 'traveller'"),
        ('{"domain": "traveller", "format": 2}', "format 2.*upgrade morl"),
        ('{"domain": "traveller", "width": 5, "width": 6}', "'width' is given twice"),
        ('{"domain": "traveller", "width": true}', "width: True is not accepted"),
        ('{"domain": "traveller", "gamma": NaN}', "gamma: nan is not accepted"),
        ('{"domain": "traveller",\n "width": }', "line 2, column 11"),
        ('{"width": 5}', 'needs a "domain"'),
        ("[3]", "an instance is a JSON object"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_explained(tmp_path, text, complaint):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(morl.InputError, match=complaint):
        morl.load_instances(tmp_path / "bad.json")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
