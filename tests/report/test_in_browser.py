import shutil

import numpy as np
import pytest
from hand_written import concept_system, voting_system
from playwright.sync_api import sync_playwright

from mifuzzy import Bags
from mifuzzy.datasets import make_concept_bags
from mifuzzy.evaluation import NaiveMamdani, compare
from mifuzzy.report import write_report

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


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
        return tab

    yield opened
    tab.close()
    assert (problems, fetched) == ([], [path.as_uri()])


def column(tab, number):
    return tab.locator(f"#bags tbody td:nth-child({number})").all_inner_texts()


def test_sorting_paging_and_clicking_a_bag(open_report):
    made = make_concept_bags(random_state=0)
    system, table = concept_system(made), compare(NaiveMamdani(random_state=0), *made, n_folds=2)
    tab = open_report(system, made.bags, evaluation=table)
    assert "forest on bag summaries" in tab.inner_text("#methods")
    assert tab.locator(".chart polyline").count() == 5
    assert float(column(tab, 4)[0]) == round(system.probabilities(made.bags)[:, 1].max(), 3)

    by_id = tab.locator("#bags th button").first
    by_id.click()
    tab.click("#next")
    assert column(tab, 1) == [str(bag) for bag in range(25, 50)]
    by_id.click()
    assert column(tab, 1)[0] == "149"

    bag = int(np.flatnonzero(made.bag_concepts == 1)[-1])
    distances = ((made.bags[bag] - made.centers[1]) ** 2).sum(axis=1)
    witness, strength = distances.argmin(), np.exp(-distances.min() / (2 * 0.06**2))
    tab.fill("#find", str(bag))
    tab.click("#bags tbody tr")
    assert f"Rule 1 fired at {strength:.3g}" in tab.inner_text("#why")
    assert f"Instance {witness}: x1 = {made.bags[bag][witness, 0]:.4g}" in tab.inner_text("#why")

    tab.fill("#find", "")
    tab.check("#mistakes")
    assert tab.inner_text("#place").endswith(
        f"of {np.sum(table.learners[0].predictions != made.y)}"
    )


def test_users_text_stays_text(open_report):
    markup = "</script><b>Dochód & {{x}}</b><!--"
    system, bags = voting_system([markup, "$x$"], 2, 2, classes=("<i>", markup))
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
    tab.press("#bags tbody tr", "Enter")
    assert tab.title() == tab.inner_text("h1") == column(tab, 1)[0] == markup
    assert f"({markup} at 256, 256)" in tab.inner_text("#why")
    assert tab.locator("b, i").count() == 0
