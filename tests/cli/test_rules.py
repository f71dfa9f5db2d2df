import mifuzzy as mf


def test_the_full_text_reads_back(run):
    assert mf.FuzzySystem.from_text(run("rules model.toml --full").out) == mf.load_system(
        "model.toml"
    )


def test_rules_are_printed(run):
    assert "if heat is high then fan = 100" in run("rules fan.toml").out


def test_check_finds_a_gap(run):
    system = mf.load_system("fan.toml")
    mf.save(system.replace(rules="if heat is triangle(0, 1, 2) then fan = 1"), "gap.toml")
    assert "No gaps" in run("rules fan.toml --check").out
    assert "heat" in run("rules gap.toml --check").out
