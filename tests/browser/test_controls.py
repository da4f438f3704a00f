import json
import random
import sys
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect

from support.dashboard import Visitor, serve

PAGE = Path(__file__).parents[1] / "support" / "forms_page.py"
NAMES = [
    *("1. one", "2) two", "- dash", "+ plus", "> quote", "# head", "---", "===", "a_b_c", "_a_"),
    *("__a__", "a__b__c", "$5-$9", "![x](y)", "<b>x</b>", "&amp; &#35;", ":red[x]", ":smile:"),
    *("a|b", "~~x~~", "www.example.com", "a@example.com", "https://example.com", "a -> b -- c"),
]
SPOKEN = ["Spend ($)", "TV*", "Generic #2", "Cost: video", "10:30", "Sales [EUR]", "a:b", "a: [b]"]


def test_drawing_changes_no_choice_and_names_stay_text(browser, tmp_path):
    lots = random.Random(0)
    marks = "ab1 _*`[]()<>&;#!$~|-+=.\\{}/"
    names = NAMES + SPOKEN + [f"{''.join(lots.choices(marks, k=7)).strip()}z" for _ in range(120)]
    with serve(tmp_path, command=(sys.executable, "-m", "streamlit", "run", PAGE)) as address:
        visitor = Visitor(browser, address)
        visitor.open(f"?names={quote(json.dumps(names))}")
        shown = visitor.main.locator(".st-key-names [data-testid=stMarkdown]").all_inner_texts()
        assert [text.replace("\u2060", "").split() for text in shown] == [n.split() for n in names]
        labels = visitor.main.locator(".st-key-labels [data-testid=stWidgetLabel]")
        expect(labels).to_have_count(len(names))
        shown = [text.replace("\u2060", "").split() for text in labels.all_inner_texts()]
        assert shown == [["Of", *name.split()] for name in names]
        fields = visitor.main.locator(".st-key-labels input")
        spoken = fields.evaluate_all("all => all.map(each => each.ariaLabel)")
        assert {f"Of {name}" for name in SPOKEN} <= {text.replace("\u2060", "") for text in spoken}

        def choices():
            return json.loads(visitor.main.get_by_test_id("stText").inner_text())

        before = choices()
        for _ in range(2):
            visitor.click("Run again")
            visitor.click("Settings")
            expect(visitor.page.get_by_label("Units", exact=True)).to_have_value("32")
            visitor.page.keyboard.press("Escape")
        visitor.click("Run again")
        assert choices() == before

        assert visitor.main.locator(".answer").bounding_box()["y"] < 250
        visitor.sees("Likewise “Price_1”")
        visitor.click("Check 20 guesses")
        for option, kinds in (("Activity", {"Price_12": "activity"}), ("Condition", {})):
            visitor.choose(visitor.page.get_by_role("combobox", name="“Price_12”"), option)
            assert choices()["drivers"]["kinds"] == kinds
        visitor.page.context.close()
