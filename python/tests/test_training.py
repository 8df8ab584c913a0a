import pickle

import pytest

import corehole


def test_training_gives_the_commands_model(training_data, command, tmp_path):
    corehole.train(training_data, tmp_path / "a", network={"layers": 1}, epochs=2, seed=5)
    options = "--layers", 1, "--epochs", 2, "--seed", 5
    command("train", "--data", training_data, *options, "-o", tmp_path / "b")
    ours, theirs = ((tmp_path / name / "model.safetensors").read_bytes() for name in "ab")
    assert ours == theirs


def test_scores_are_the_commands(shard, command_json):
    lines = command_json("evaluate", "--data", shard, "--split", "all")
    assert corehole.evaluate(shard, split="all") == {line.pop("edge"): line for line in lines}


def test_fine_tuning_lowers_the_error(isd_model, training_data, tmp_path):
    tuned = corehole.train(training_data, tmp_path, base=isd_model, epochs=5)
    before, after = (
        corehole.evaluate(training_data, model=model, split="all")["C"]["mse"]
        for model in (isd_model, tuned)
    )
    assert after < before
    assert len(tuned.card["training"]) == 2
    with pytest.raises(corehole.SettingsError, match="replace"):
        corehole.train(training_data, tmp_path, base=tmp_path / "model.safetensors")


def test_training_stops_when_interrupted(training_data, tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        corehole.train(training_data, tmp_path, epochs=1_000_000, progress=interrupt)
    assert not (tmp_path / "model.safetensors").exists()


def test_a_table_trains_a_property_model(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("smiles,length\n" + "".join(f"{'C' * n}O,{n}\n" for n in range(1, 21)))
    model = corehole.train(table, tmp_path, arch="attentive-fp", epochs=2)
    assert corehole.properties("CCO", model=pickle.loads(pickle.dumps(model))).names == ["length"]
    assert corehole.evaluate(table, model=model)["length"]["molecules"] == 2


def test_mistakes_are_typed(training_data, tmp_path):
    with pytest.raises(corehole.SettingsError, match="epoch"):
        corehole.train(training_data, tmp_path, epoch=3)
    with pytest.raises(corehole.DataError, match="no shards"):
        corehole.train(tmp_path, tmp_path)
