import pytest

from morl.errors import UnsupportedError, import_extra, unknown_name


def test_an_unknown_name_gets_the_nearest_as_a_hint():
    assert "did you mean 'width'" in unknown_name("key", "widht", ["width", "gamma"])
    assert "did you mean" not in unknown_name("key", "zzz", ["width", "gamma"])


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(UnsupportedError, match=r'pip install "morl-bench\[gdl\]"'):
        import_extra("no_such_package.sub", "gdl")
