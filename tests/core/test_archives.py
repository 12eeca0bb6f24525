import dataclasses
import io
import json
import zipfile

import numpy as np
import pytest

from morl.core import archives, policy_arrays
from morl.core.policy import Policy, register_policy
from morl.errors import InputError


@register_policy
@dataclasses.dataclass(frozen=True)
class Holding(Policy):
    kind = "holding-arrays"
    table: np.ndarray
    number: int

    def start(self, seed=None):
        return lambda observation: self.number


TABLES = [
    np.arange(6.0).reshape(2, 3).T,
    np.zeros((0, 4), np.int8),
    np.array([True, False]),
    np.array(["left", "up"]),
    np.array([(1, 2.5)], dtype=[("a", "i2"), ("b", "f8")]),
    np.array([1, 2], dtype=">u4"),
    np.array([np.nan, -0.0]),
]
POLICIES = [Holding(table, number) for number, table in enumerate(TABLES)]


def contents(policies):
    return [(p.table.dtype, p.table.shape, p.table.tobytes(), p.number) for p in policies]


def test_all_comes_back_as_it_was():
    content = archives.encode({"values": np.eye(2)}, POLICIES, {"extra": np.arange(3)})
    assert archives.read_header(content, verify=True) == {"values": [[1, 0], [0, 1]]}
    assert contents(archives.read_policies(content)) == contents(POLICIES)
    assert {k: v.tolist() for k, v in archives.read_arrays(content).items()} == {"extra": [0, 1, 2]}


def test_many_policies_share_a_few_members():
    policies = [Holding(np.full(3, float(n)), n) for n in range(2000)]
    content = archives.encode({}, policies)
    assert len(zipfile.ZipFile(io.BytesIO(content)).namelist()) == 5
    assert contents(archives.read_policies(content)) == contents(policies)


def test_a_file_with_a_member_for_each_array_opens(tmp_path):
    entries, arrays = policy_arrays.to_arrays(POLICIES)
    np.savez(path := tmp_path / "run.npz", **arrays)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("header.json", '{"format": 1}')
        archive.writestr("policies.json", json.dumps(entries))
    assert archives.read_header(path) == {"format": 1}
    assert contents(archives.read_policies(path)) == contents(POLICIES)


def test_damage_never_gives_other_numbers(tmp_path):
    content = archives.encode({"a": 1}, POLICIES[:1])
    assert archives.read_header(tmp_path / "none") is archives.read_header(content[:-30]) is None
    with pytest.raises(InputError, match="damaged"):
        archives.read_policies(content[:-30])
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] ^= 0x55
        assert archives.read_header(bytes(damaged)) in (None, {"a": 1})
        try:
            assert contents(archives.read_policies(bytes(damaged))) == contents(POLICIES[:1])
        except InputError as error:
            assert "cannot read the policies" in str(error)
