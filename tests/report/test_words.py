import io
import pickle
import zipfile

import pandas as pd
import plotly.graph_objects as go
import pytest
import xlsxwriter
from bs4 import BeautifulSoup

from apportion import wording
from apportion.analyses.drivers import ANALYSIS
from apportion.charts import style
from apportion.cli import main
from apportion.errors import InputError
from apportion.projects import Dataset, Project
from apportion.projects.datasets import DataFile
from apportion.projects.reporting import project_report
from apportion.projects.words import words_of
from apportion.report.blocks import Chart, Section, Table
from apportion.report.overview import Report
from apportion.report.words import Words, check_names, with_unit
from apportion.report.workbook import workbook
from apportion.results import Result, tidy
from apportion.samples.drivers import synergy

LONG = "paid_social_prospecting_northern_region_video_2026"
NAMES = {"tv": "tv spots", "tv spend": "tv spend", "spend": "Media", LONG: "<b>Social</b>"}
WORDS = Words("€", {"sold": "orders", "tv": "€"}, NAMES, "sold")


def words_in(content, target):
    project = Project(choices={"drivers": {"target": target}})
    project.set_data("drivers", Dataset.of([DataFile.read("file", content)]))
    words = words_of(project, "drivers")
    return words.currency, words.unit("outcome")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('Y,TV\n"$1,200.50",$3.00\n$7.25,$4.00', ("$", "$")),
        ("Y;TV\n12;3,50 €\n13;4,25 €", ("€", "")),
        ("Revenue (GBP),TV spend\n1,2\n3,4", ("£", "£")),
        ("Orders,Spend (EUR)\n1,2\n3,4", ("€", "")),
        ("Orders,cost_usd\n1,2\n3,4", ("$", "")),
        ("Orders,Kosten [chf]\n1,2\n3,4", ("CHF", "")),
        ("Sales (units),Radio ($)\n1,2\n3,4", ("$", "units")),
        ("Sales (€m),TV spend (k€)\n1,2\n3,4", ("thousand €", "million €")),
        ("Umsatz in TEUR,TV ($000)\n1,2\n3,4", ("thousand $", "thousand €")),
        ("Sales (€m),TV spend\n1,2\n3,4", ("", "million €")),
        ("Revenue,Cost,Currency\n1,2,SEK\n3,4,SEK", ("SEK", "SEK")),
        ("Sales,Cost,Currency\n1,2,usd\n3,4,usd", ("$", "")),
        ("Revenue,Cost,Currency\n1,2,SEK\n3,4,NOK", ("", "")),
        ("Sales,TV (EUR),Search (USD)\n1,2,3\n3,4,5", ("", "")),
        ("Sales,mdsp_aud,Country entry,USD/EUR\n1,2,3,4\n3,4,5,6", ("", "")),
        ("Y,Share\n1,2%\n3,4%", ("", "")),
    ],
)
def test_a_file_gives_the_currency_of_spend_and_the_targets_unit(content, expected):
    target = content.replace(";", ",").partition(",")[0]
    assert words_in(content.encode(), target) == expected


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("#,##0.00 [$€-407]", "€"),
        ('_("$"* #,##0_);_("$"* \\(#,##0\\)', "$"),
        ("[$CHF] #,##0", "CHF"),
        ("[$-409]#,##0", ""),
        ("#,##0_€", ""),
    ],
)
def test_a_workbooks_number_format_gives_the_currency(form, expected):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["Orders", "TV"])
        sheet.write_column(3, 1, [5, 6, 7])
        sheet.write_column(3, 2, [1, 2, 3], book.add_format({"num_format": form}))
    assert words_in(file.getvalue(), "Orders") == (expected, "")


@pytest.mark.parametrize(
    ("number", "unit", "expected"),
    [
        ("−1,200", "$", "−$1,200"),
        ("2.5", "€", "€2.50"),
        ("+1.2M", "CHF", "+CHF 1.2M"),
        ("40", "kr", "40 kr"),
        ("2.5", "orders", "2.5 orders"),
        ("–", "$", "–"),
    ],
)
def test_a_unit_stands_where_it_is_written(number, unit, expected):
    assert with_unit(number, unit).replace("\u00a0", " ") == expected


def test_a_sentence_is_plain_until_it_is_shown_and_is_worded_once():
    text = f"A spend of {wording.money(1200)} on tv, not tv spend, adds {wording.outcome(40)} (2)."
    result = pickle.loads(
        pickle.dumps(Result(table=tidy([]), checks=(), summary=text, claim="causal"))
    )
    assert result.summary == "A spend of 1,200 on tv, not tv spend, adds 40 (2)."
    shown = WORDS.text(result.summary)
    assert shown == "A spend of €1,200 on tv spots, not tv spend, adds 40\u00a0orders (2)."
    assert WORDS.text(shown) == shown
    assert WORDS.text(wording.interval(1, 2, wording.outcome)) == "1 to 2\u00a0orders"
    assert WORDS.text("ROI is for each 1 spent.") == "ROI is for each €1 spent."


def test_a_table_gets_units_and_names_and_keeps_its_numbers():
    frame = pd.DataFrame(
        {"Driver": ["tv", "spend"], "Cost": [-5.0, 2e6], "Range": ["−6 to 1,000", "5% to 6%"]}
    ).assign(Gain=[1.0, 2.0])
    formats = {"Cost": "money", "Range": "money", "Gain": "outcome"}
    shown = Table("On tv", frame, formats=formats).in_words(WORDS)
    assert (shown.title, list(shown.frame)[-1]) == ("On tv spots", "Gain (orders)")
    assert shown.cells(2) == [
        ["tv spots", "−€5", "−€6 to €1,000", "1"],
        ["Media", "€2M", "5% to 6%", "2"],
    ]
    assert list(shown.frame["Cost"]) == [-5, 2e6]
    assert list(frame["Driver"]) == ["tv", "spend"]


def test_a_chart_gets_units_and_names_as_text_even_where_a_name_was_cut():
    figure = style.figure(go.Bar(y=[1, 2], name="tv"), x="tv", y="Gain")
    style.amounts(figure, y="outcome").update_xaxes(style.named_ticks([LONG, "tv spend"]))
    shown = Chart("", figure).in_words(WORDS).figure
    assert shown.layout.xaxis.ticktext == ("&lt;b&gt;Social&lt;/b&gt;", "tv spend")
    assert (shown.layout.xaxis.tickprefix, shown.layout.yaxis.title.text) == ("€", "Gain (orders)")
    assert (shown.data[0].name, figure.data[0].name) == ("tv spots", "tv")


@pytest.mark.parametrize(
    "trace",
    [
        go.Bar(y=[-340_000, 2e6]),
        go.Bar(y=[-440_000], base=[100_000]),
        go.Scatter(y=[0.0, None], error_y={"array": [1, 1], "arrayminus": [340_000, None]}),
    ],
)
def test_a_negative_tick_has_its_sign_before_its_currency(trace):
    figure = style.amounts(style.figure(trace), y="money")
    aliases = Chart("", figure).in_words(WORDS).figure.layout.yaxis.labelalias
    assert (aliases["€−350k"], aliases["€−0.5M"]) == ("−€350k", "−€0.5M")


@pytest.mark.parametrize("names", [{"a": "b"}, {"a": "TV", "b": "TV"}])
def test_two_columns_cannot_be_shown_under_one_name(names):
    with pytest.raises(InputError, match="another column has that name"):
        check_names(["a", "b"], names)


@pytest.fixture
def file(tmp_path):
    table = synergy(rows=200).table
    table["Y"] = table["Y"].map("£{:.2f}".format)
    table.to_csv(path := tmp_path / "data.csv", index=False)
    return path


def test_words_are_saved_with_the_project_and_never_refit(file, tmp_path):
    project = Project(choices={"drivers": {"target": "Y", "drivers": ["X1"], "model": "network"}})
    project.load("drivers", file)
    fitted = project.result(ANALYSIS)
    project.choices["drivers:words"] = {"names": {"X1": "Radio"}}
    assert project.result(ANALYSIS) is fitted
    project.save(tmp_path / "saved")
    opened = Project.open(tmp_path / "saved")
    assert words_of(opened, "drivers").unit("outcome") == "£"
    opened.name = file.stem
    report = project_report(opened, keys=["drivers"])
    assert report.findings[0].startswith("Radio ")
    assert report.title == "What caused the result"


def test_the_command_words_its_report_and_not_its_table(file, tmp_path, capsys):
    command = ["contributions", str(file), "--target", "y", "--driver", "X1", "--model", "network"]
    command += ["--format", "csv"]
    main(command)
    plain = capsys.readouterr().out
    main([*command, "--show-as", "x1=Radio", "--report", str(tmp_path / "report.html")])
    assert capsys.readouterr().out == plain
    page = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser")
    row = [cell.text for cell in page.select_one("figure tbody tr").find_all("td")]
    assert row[0] == "Radio"


def test_the_workbook_keeps_an_amount_a_number_in_a_currency_format():
    frame = pd.DataFrame({"Driver": ["tv"], "Cost": [1234.5], "Range": ["1 to 2"]})
    table = Table("Costs", frame, formats={"Cost": "money", "Range": "money"})
    result = Result(table=tidy([]), checks=(), summary="Fine.", claim="causal")
    book = workbook(Report("Review", [Section("Part", result, (table,), words=WORDS)]))
    rows = pd.read_excel(io.BytesIO(book), "Part", header=None, engine="calamine")
    assert ["tv spots", 1234.5, "€1 to €2"] in rows.iloc[:, :3].to_numpy().tolist()
    styles = zipfile.ZipFile(io.BytesIO(book)).read("xl/styles.xml").decode().replace("&quot;", "")
    assert 'formatCode="€#,##0;-€#,##0"' in styles


@pytest.mark.parametrize(
    ("file_name", "heading", "shown"),
    [
        ("meta_2026-12.csv", "Amount spent (GBP)", "Meta spend"),
        ("TikTok costs.csv", "Cost", "TikTok costs"),
        ("export.csv", "TV spend", "TV spend"),
        ("export.csv", "tvspend", "tvspend"),
        ("2026.csv", "Cost", "Cost"),
    ],
)
def test_a_joined_spend_that_names_no_channel_is_shown_after_its_file(file_name, heading, shown):
    def export(name, column):
        return DataFile.read(name, f"Week,{column}\n2026-01-05,10\n2026-01-12,20\n".encode())

    project = Project(choices={"drivers": {"target": "Sales"}})
    project.set_data("drivers", Dataset.of([export("a.csv", "Sales"), export(file_name, heading)]))
    assert words_of(project, "drivers").name(heading) == shown
    project.choices["drivers:words"] = {"names": {heading: ""}}
    assert words_of(project, "drivers").name(heading) == heading
