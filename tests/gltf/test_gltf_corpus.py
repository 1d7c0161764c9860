from support.models import Glb, make_maps, wearing
from support.validator import assert_valid


def test_corpus_models_come_out_valid_with_their_structure(corpus, tmp_path):
    outputs = []
    for source in sorted((corpus / "models").iterdir()):
        maps = make_maps(varying=["base_color", "normal"])
        outputs += wearing(source, maps, 128).save(tmp_path / f"{source.stem}.glb")
    assert len(outputs) == 4
    assert_valid(*outputs)
    before, after = (
        Glb(folder / "CesiumMilkTruck.glb") for folder in (corpus / "models", tmp_path)
    )
    assert before.root["nodes"] == after.root["nodes"]
    (old,), (new,) = before.root["animations"], after.root["animations"]
    assert old["channels"] == new["channels"]
    for a, b in zip(old["samplers"], new["samplers"], strict=True):
        assert (before.array(a["output"]) == after.array(b["output"])).all()
    assert [image["mimeType"] for image in after.root["images"]] == ["image/png"] * 2
