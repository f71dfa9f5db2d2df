import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hand_written import concept_system, tipper, voting_system
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import mifuzzy as mf
from mifuzzy import Bags
from mifuzzy.datasets import make_concept_bags
from mifuzzy.evaluation import compare, cross_validate
from mifuzzy.report import write_report

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
MADE = make_concept_bags(random_state=0)
SYSTEM = concept_system(MADE)
PHONE, PAPER = {"width": 360, "height": 740}, {"width": 718, "height": 1000}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    """Write a report and open it. Afterwards, it must have raised no error and fetched nothing."""
    tab, path, problems, fetched = browser.new_page(offline=True), tmp_path / "report.html", [], []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("request", lambda request: fetched.append(request.url))

    def opened(*arguments, **options):
        write_report(path, *arguments, **options)
        tab.goto(path.as_uri())
        tab.wait_for_selector("#panel > *")
        return tab

    yield opened
    tab.close()
    assert problems == []
    assert all(url.startswith((path.as_uri(), "data:")) for url in fetched)


def column(tab, number):
    return tab.locator(f"#bags tbody td:nth-child({number})").all_inner_texts()


def total(tab):
    found = re.search(r"of ([\d,]+)", tab.inner_text("#place"))
    return int(found[1].replace(",", "")) if found else 0


def number(text):
    return float(text.replace(",", ""))


def test_sorting_paging_and_a_bags_reasons(open_report):
    tab = open_report(SYSTEM, MADE.bags, y=MADE.y)
    assert float(column(tab, 4)[0]) == pytest.approx(
        SYSTEM.probabilities(MADE.bags)[:, 1].max(), abs=1e-3
    )
    by_id = tab.locator("#bags th button").first
    by_id.click()
    tab.click("#next")
    assert column(tab, 1) == [str(bag) for bag in range(20, 40)]
    by_id.click()
    assert column(tab, 1)[0] == "149"

    bag = int(np.flatnonzero(MADE.bag_concepts == 1)[-1])
    truths = np.exp(-((MADE.bags[bag] - MADE.centers[1]) ** 2) / (2 * 0.06**2))
    witness = truths.prod(axis=1).argmax()
    tab.fill("#find", str(bag))
    reason = tab.locator(".reason").first.inner_text()
    assert f"it is {truths[witness].prod():.0%} true" in reason
    assert f"instance {witness}." in reason
    assert re.findall(r"\t(\d+%) true", reason) == [f"{t:.0%}" for t in sorted(truths[witness])]
    scores = tab.locator(".instances td:last-child").all_inner_texts()
    expected = SYSTEM.instance_scores(MADE.bags[bag : bag + 1])[:, 1]
    assert list(map(float, scores)) == pytest.approx(expected, abs=0.011)


def test_the_keyboard_passes_through_the_list_and_chooses_a_bag(open_report):
    tab = open_report(SYSTEM, MADE.bags, y=MADE.y)
    ids = column(tab, 1)
    tab.locator("#bags th button").last.focus()
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    assert tab.inner_text("#panel h3") == f"bag {ids[1]}"
    tab.keyboard.press("ArrowDown")
    assert tab.inner_text("#panel h3") == f"bag {ids[2]}"
    for _ in ids[2:]:
        tab.keyboard.press("Tab")
    expect(tab.locator("#panel")).to_be_focused()


def test_the_address_keeps_the_bag_and_the_filters(open_report):
    y = np.where(np.arange(150) % 3 == 0, 1 - MADE.y, MADE.y)
    tab = open_report(SYSTEM, MADE.bags, y=y)
    tab.select_option("#show", "called")
    tab.click("#next")
    tab.locator("#bags tbody tr").nth(3).click()
    seen = column(tab, 1), tab.inner_text("#panel"), tab.input_value("#show")
    assert total(tab) == np.sum(SYSTEM.classify(MADE.bags) != y)
    tab.click("nav a >> nth=1")
    tab.reload()
    tab.wait_for_selector("#panel > *")
    assert (column(tab, 1), tab.inner_text("#panel"), tab.input_value("#show")) == seen
    tab.click("#clear")
    expect(tab.locator("#place")).to_contain_text("of 150")
    tab.go_back()
    expect(tab.locator("#show")).to_have_value("called")
    assert (column(tab, 1), tab.inner_text("#panel")) == seen[:2]


def test_a_card_leads_to_the_bags_that_it_counts(open_report):
    tab = open_report(SYSTEM, MADE.bags, y=MADE.y)
    holds = SYSTEM.strengths(MADE.bags)[:, 1] >= 0.5
    assert f"holds for {holds.sum()} of 150" in tab.locator(".card").nth(1).inner_text()
    tab.locator(".card").nth(1).get_by_text("List them").click()
    expect(tab.locator("#rule")).to_have_value("1")
    assert total(tab) == holds.sum()
    assert holds[list(map(int, column(tab, 1)))].all()


def test_each_view_of_the_mistakes_agrees_with_itself_under_a_threshold(open_report):
    bags, y = make_concept_bags(spread=0.15, random_state=0)
    learner = mf.MIMamdaniClassifier(n_rules=2, tune=False, random_state=0)
    table = compare(learner, bags, y, groups=np.arange(150) % 3)
    model = learner.fit(bags, y).with_threshold(0.9)
    tab = open_report(model, bags, evaluation=table)
    assert "forest on bag summaries" in tab.inner_text("#methods")
    assert tab.locator("#groups tbody tr").count() == 3
    for key, outcome, place in [("called", 0, 4), ("held", 1, 6)]:
        assert "threshold 0.9" in tab.inner_text(f"#mistakes-{key}")
        count = int(tab.inner_text(f"#mistakes-{key} h3 a").split()[0])
        tab.click(f"#mistakes-{key} h3 a")
        expect(tab.locator("#show")).to_have_value(key)
        assert total(tab) == count
        assert key == "held" or count == np.sum(model.predict(bags) != y)
        alarms = [float(p) >= 0.9 for p in column(tab, place)]
        assert alarms == [label == "0" for label in column(tab, 2)]
        for row in tab.locator("#bags tbody tr").all()[:5]:
            row.click()
            assert "That is wrong" in tab.locator(".outcome").nth(outcome).inner_text()


def test_a_long_rule_shows_the_conditions_that_cost_this_bag_most(open_report):
    system, bags = voting_system([f"f{column}" for column in range(166)], 1, 166)
    tab = open_report(system, bags)
    tab.fill("#find", "7")
    instance = bags[7][system.explain(bags).witnesses[7, 0]]
    conditions = system.rules[0].conditions
    worst = min(conditions, key=lambda c: c.term(instance[int(c.variable[1:])]))
    assert f" {worst.variable} is" in tab.locator(".truths tr").first.inner_text()
    assert "158 other conditions" in tab.inner_text(".reason")


@pytest.mark.parametrize("row", [[0.0, 5.0], [0.9, 1.0]])
def test_a_missed_rule_leads_with_the_condition_that_failed(open_report, row):
    rules = ["if a is near 0 +- 1 and b is near 0 +- 1 then y is yes", "if always then y is no"]
    system = mf.FuzzySystem(["a", "b"], ["y"], rules, conjunction="product")
    tab = open_report(system, [row], y=["yes"])
    lines = tab.locator(".reason", has_text="rule 0").locator("th").all_inner_texts()
    assert [line[:3] for line in lines] == ["✗ b", "✓ a"]


def test_an_exact_match_comes_first_and_opens_and_accents_are_ignored(open_report):
    ids = ["café", *map(str, range(149, 0, -1))]
    tab = open_report(SYSTEM, Bags(MADE.bags.instances, MADE.bags.offsets, ids=ids))
    for typed, found in [("7", "7"), ("CAFE", "café")]:
        tab.fill("#find", typed)
        assert (column(tab, 1)[0], tab.inner_text("#panel h3")) == (found, f"bag {found}")


def test_a_regressors_amounts_add_up_from_a_base_and_its_errors_sort(open_report):
    rules = [
        "if size is below 2 +- 1 then price = -121700",
        "if size is above 8 +- 1 then price = 9",
    ]
    price = mf.Variable("price", bias=300_000)
    system = mf.FuzzySystem(["size"], [price], rules, defuzzifier="weighted_sum")
    X = np.linspace(0, 10, 30)[:, None]
    y = system.evaluate(X)[:, 0] + 100 * np.sin(np.arange(30))
    y[4] += 5000
    tab = open_report(system, X, evaluation=mf.evaluation.evaluate_fitted(system, X, y))
    assert "price starts from 300,000" in tab.inner_text("main")
    assert "take 121,700 from price" in tab.inner_text(".card")
    tab.get_by_text("List all, largest first").click()
    expect(tab.locator("#panel h3")).to_have_text("row 4")
    *parts, whole = map(number, tab.locator(".sum td:last-child").all_inner_texts())
    assert sum(parts) == pytest.approx(whole) == system.evaluate(X)[4, 0]


def test_gaps_fills_and_categories_read_as_their_user_knows_them(open_report):
    inputs = [mf.Variable("sex", categories=["f", "m"]), mf.Variable("chol", fill=250)]
    rule = 'rule 0 "fat": if sex is f and chol is above 200 +- 9 then risk is high'
    system = mf.FuzzySystem(inputs, ["risk"], [rule, "if sex is m then risk is low"])
    frame = pd.DataFrame({"sex": ["f", "m"], "chol": [None, 100]})
    with pytest.warns(mf.MifuzzyWarning, match="no class 'unheard of'"):
        tab = open_report(system, frame, y=["high", "unheard of"])
    tab.fill("#find", "0")
    assert "not measured, taken as 250" in tab.inner_text(".truths")
    assert "sex is f\tf\t100% true" in tab.inner_text(".truths")
    assert column(tab, 5) == ['rule 0 "fat"']
    assert "1 mistake in 2 rows" in tab.inner_text("#mistakes-called")


def test_pictures_are_inside_the_page_and_their_paths_are_not(open_report, tmp_path):
    system, bags = voting_system(["a", "b"], 2, 2)
    Image.new("RGB", (300, 200), "red").save(tmp_path / "red.png")
    paths = [tmp_path / "red.png"] * 119 + [tmp_path / "lost.png"]
    with pytest.warns(mf.MifuzzyWarning, match="1 picture could not be read"):
        tab = open_report(system, bags, pictures=paths)
    for place in (".gallery img", "#panel img"):
        expect(tab.locator(place).first).to_have_js_property("naturalWidth", 96)
    assert "red.png" not in tab.content()


def twenty_classes_and_long_ids():
    classes = tuple(f"a_class_with_a_long_name_{number}" for number in range(20))
    system, bags = voting_system(["a", "b", "c"], 40, 2, classes)
    ids = [f"TCGA-{'0123456789' * 5}-{number}" for number in range(30)]
    return system, Bags(bags.instances, bags.offsets, ids=ids), {"y": np.resize(classes, 30)}


def five_outputs():
    names = [f"a_valve_{number}" for number in range(5)]
    rule = "if x is near 1 +- 1 then " + " and ".join(f"{name} = 1234.5" for name in names)
    return mf.FuzzySystem(["x"], names, rule), np.linspace(0, 2, 9)[:, None], {}


def learned(learner):
    y = MADE.y + 1000.0 if mf.NeuroFuzzyRegressor is type(learner) else MADE.y
    held_out = cross_validate(learner, MADE.bags, y, n_folds=2)
    return learner.fit(MADE.bags, y), MADE.bags, {"evaluation": held_out}


MODELS = {
    "twenty classes": twenty_classes_and_long_ids,
    "five outputs": five_outputs,
    "controller": lambda: (tipper(), [[3, 8], [9, 9]], {}),
    "no rules": lambda: (voting_system(["a"], 0, 1)[0], [[0.5]], {"y": ["no"]}),
    "default": lambda: learned(mf.AutoRuleClassifier(random_state=0)),
    "concepts": lambda: learned(mf.MIMamdaniClassifier(random_state=0)),
    "votes": lambda: learned(mf.NeuroFuzzyClassifier(3, random_state=0)),
    "regressor": lambda: learned(mf.NeuroFuzzyRegressor(3, random_state=0)),
}
CUT_OFF = """[...document.querySelectorAll("td, th, .scroll, #panel")].filter(
    (e) => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1
        || e.getBoundingClientRect().right > innerWidth + 1).length"""


@pytest.mark.parametrize("kind", MODELS)
def test_nothing_is_lost_on_a_phone_or_on_paper(open_report, kind):
    model, X, options = MODELS[kind]()
    tab = open_report(model, X, **options)
    system = getattr(model, "system_", model)
    assert tab.locator(".card").count() == len(system.rules)
    if system.decision is None:
        assert all(output.name in tab.inner_text("#bags thead") for output in system.outputs)
    assert not re.search(r"\b(undefined|NaN|nan|null)\b", tab.inner_text("main"))
    tab.set_viewport_size(PHONE)
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    tab.set_viewport_size(PAPER)
    tab.emulate_media(media="print")
    assert tab.evaluate(CUT_OFF) == 0


def test_users_text_stays_text(open_report):
    markup = "</script><b>Dochód & {{x}}</b><!--"
    system, bags = voting_system([markup, "$x$"], 2, 2, classes=("<i>", markup))
    system = system.replace_rule(0, replace(system.rules[0], name=markup))
    bags = Bags(
        bags.instances,
        bags.offsets,
        ids=[markup, *range(29)],
        instance_names=[markup] * 120,
        coordinates=np.full((120, 2), 256),
        bag_column="<i>",
    )
    tab = open_report(system, bags, y=["<i>", markup] * 15, title=markup, notes=[markup])
    tab.fill("#find", "dochód")
    tab.press("#bags tbody a", "Enter")
    tab.reload()
    tab.wait_for_selector("#panel > *")
    assert tab.title() == tab.inner_text("h1") == column(tab, 1)[0] == markup
    assert f"“{markup}”, at (256, 256)" in tab.inner_text("#panel")
    assert tab.inner_text(".card h3").startswith(markup)
    assert tab.locator("b, i").count() == 0
