from memory.embeddings import model_cache


def test_a_model_is_built_again_only_when_its_source_or_its_code_changes(tmp_path, monkeypatch):
    (cache := tmp_path / "cache").mkdir()
    monkeypatch.setattr(model_cache, "cached_assets_path", lambda *_: cache)
    source, code, builds = tmp_path / "source", tmp_path / "code.py", iter([b"1", b"2", b"3"])

    def model():
        return model_cache.built_once("part", source, [code], lambda: next(builds)).read_bytes()

    source.write_text("a")
    code.write_text("a")
    assert [model(), model()] == [b"1", b"1"]
    source.write_text("longer")
    assert model() == b"2"
    code.write_text("b")
    assert [model(), model()] == [b"3", b"3"]
    assert len(list(cache.iterdir())) == 1


def test_a_cache_that_cannot_be_written_to_gives_the_model_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(model_cache, "cached_assets_path", lambda *_: tmp_path / "missing")
    assert model_cache.built_once("part", tmp_path, [], lambda: b"model") == b"model"
