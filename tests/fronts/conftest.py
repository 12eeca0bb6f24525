import pytest

import morl


@pytest.fixture
def read(tmp_path):
    def read(content, name="front.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return morl.read_fronts(path, **options)

    return read
