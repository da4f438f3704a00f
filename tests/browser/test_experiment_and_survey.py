import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from apportion.samples.survey import satisfaction

USERS = "customer_id,phone,joined,note\n" + "".join(
    f"{n:04},+4477009001{n:02},{13 + n}/01/2024,=1+{n}\n" for n in range(12)
)


def test_a_test_is_asked_about_costed_and_outlasts_the_next_assignment(visitor, tmp_path):
    totals = "variant,conversions,visitors\nBlue,500,10000\nGreen,700,10000\nRed,300,10000\n"
    (tmp_path / "test.csv").write_text(totals)
    (tmp_path / "users.csv").write_text(USERS)
    visitor.open("experiment")
    visitor.upload(tmp_path / "test.csv")
    visitor.sees("Which arm is the control?")
    visitor.choose("Control", "Blue")
    visitor.sees("That is 7.0% against 5.0%. Red lowered it")

    visitor.tab("Split and cost")
    visitor.fill("Cost", 100)
    for _ in range(2):
        visitor.main.get_by_text("The arms cost different amounts").click()
        visitor.settle()
        if visitor.main.get_by_label("Cost: Green").count():
            visitor.fill("Cost: Green", 0)
    visitor.main.get_by_text("The arms cost different amounts").click()
    visitor.settle()
    expect(visitor.main.get_by_label("Cost: Green")).to_have_value("0")
    visitor.tab("ROI")
    visitor.sees("With a cost of 0, there is no ROI for Green.")

    visitor.main.get_by_text("Random assignment", exact=True).click()
    visitor.settle()
    visitor.upload(tmp_path / "users.csv")
    assigned = pd.read_csv(io.BytesIO(visitor.download("Download the assignment")), dtype=str)
    written = pd.read_csv(io.StringIO(USERS), dtype=str)
    expected = written.assign(note="'" + written["note"])
    pd.testing.assert_frame_equal(assigned.drop(columns="arm"), expected)
    expect(visitor.read_report(tmp_path)).to_have_count(1)
    expect(visitor.page.get_by_text("Red has an ROI of −2 times its cost").first).to_be_visible()


def test_a_surveys_words_are_ordered_and_marked_on_the_page(visitor, tmp_path):
    steps = np.ceil(satisfaction(200).table.iloc[:, :3].rank(pct=True) * 3).astype(int) - 1
    table = pd.DataFrame(
        {
            "Overall": np.array(["Cross", "Calm", "Glad"])[steps.iloc[:, 0]],
            "Help": np.array(["Disagree", "Neutral", "Agree"])[steps.iloc[:, 1]],
            "Use": np.array(["Never", "Sometimes", "Always"])[steps.iloc[:, 2]],
        }
    )
    table.loc[:6, "Help"], table.loc[7:9, "Use"] = "Not my area", "Not sure"
    table.to_csv(tmp_path / "survey.csv", index=False)
    visitor.open("survey")
    visitor.upload(tmp_path / "survey.csv")
    visitor.sees("The order of the answers in “Overall” is not known")
    visitor.choose("Overall, from lowest to highest", "Cross", "Calm", "Glad")
    visitor.sees("has no place for “Not my area”")
    visitor.choose("These mean no answer", "Not my area")
    visitor.sees("“Not sure” is taken for no answer (3 times")
    visitor.sees("is Help, which goes with higher scores")
