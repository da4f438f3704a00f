import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from pptx import Presentation
from pptx.util import Inches

from apportion.charts import style
from apportion.cli import main
from apportion.drivers import DriverSettings, analyse_drivers
from apportion.errors import InputError
from apportion.report import drivers
from apportion.report.blocks import INDENT, Chart, Section, Table
from apportion.report.overview import Report
from apportion.report.slides.deck import slide_deck
from apportion.report.words import Words
from apportion.results import Check, Guess, Result, tidy
from apportion.samples.drivers import synergy

NAMES = {"X1": "=1+1", "X2": "<b>R&D</b>", "X3": "bell\x07"}


def report_of(*blocks):
    checks = (Check("Enough rows", "review", "Few."),)
    result = Result(table=tidy([]), checks=checks, summary="TV leads. More.", claim="causal")
    return Report("Review", [Section("Part", result, blocks)])


def opened(report, template=None):
    return Presentation(io.BytesIO(slide_deck(report, template)))


def charts_in(deck):
    return [shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart]


def tables_in(slide):
    tables = (shape.table for shape in slide.shapes if shape.has_table)
    return [[[cell.text for cell in row.cells] for row in table.rows] for table in tables]


def sheet_of(chart):
    """What "Edit Data" opens."""
    return pd.read_excel(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob), engine="calamine")


def series_of(chart):
    return [(s.name, np.array(s.values, float)) for plot in chart.plots for s in plot.series]


def only_chart(figure):
    (chart,) = charts_in(opened(report_of(Chart("Chart", figure))))
    return chart


def spans_of(series):
    """Where each visible part of a stack of bars starts and ends, as PowerPoint piles them."""
    values = np.nan_to_num([values for _, values in series])
    up, down = values.clip(min=0).cumsum(axis=0), values.clip(max=0).cumsum(axis=0)
    ends = np.where(values >= 0, up, down)
    seen = np.array([not name.startswith(("Offset", "Label")) for name, _ in series])
    edges = np.where(values == 0, np.nan, [ends - values, ends])[:, seen]
    return np.c_[np.nanmin(edges, axis=(0, 1)), np.nanmax(edges, axis=(0, 1))].tolist()


@pytest.fixture(scope="module")
def report():
    table = synergy(rows=300).table.rename(columns=NAMES)
    result = analyse_drivers(table, DriverSettings(target="Y", drivers=list(NAMES.values())))
    words = Words(units={"Y": "€"}, outcome="Y")
    return Report("Review", [replace(drivers.section(result), words=words)])


def test_the_story_comes_first_and_its_titles_are_findings():
    figure = style.figure(go.Bar(y=[1, 2]))
    blocks = Chart("Detail", figure), Chart("Lead", figure, finding="Sales rose.", leads=True)
    titles = [slide.shapes.title.text for slide in opened(report_of(*blocks)).slides]
    assert titles[:5] == [
        "Review",
        "In short",
        "Sales rose",
        "Use with care: 0 of 1 check passed",
        "Appendix",
    ]
    assert "Detail" in titles[5:]
    assert opened(report_of(blocks[0])).slides[2].shapes.title.text == "TV leads"


def test_a_title_keeps_a_sign_with_its_amount_and_says_its_scope_beneath():
    figure, scope = style.figure(go.Bar(y=[1, 2])), "For the records in May: "
    loss = Chart("Loss", figure, finding=f"{scope}TV made −$5 on 2026-05-04")
    empty = Chart("Zeros", figure, has_slide=False)
    (section,) = report_of(loss, empty).sections
    report = Report("Review", [replace(section, scope=scope)])
    slides = list(opened(report).slides)
    assert slides[2].shapes.title.text == "TV made −\u2060$5 on 2026-\u206005-\u206004"
    texts = {shape.text for slide in slides for shape in slide.shapes if shape.has_text_frame}
    assert "Loss. For the records in May" in texts
    assert "Zeros" not in texts


def test_a_deck_leads_with_paid_media_and_repeats_no_title():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(0, 10, (150, 3)), columns=["TV", "Radio", "Rain"])
    table["Sales"] = 100 + table @ [3, 1, -3] + random.normal(size=150)
    settings = DriverSettings(
        target="Sales",
        drivers=["TV", "Radio", "Rain"],
        costs={"TV": "TV", "Radio": "Radio"},
        neutral={"Rain": 0},
    )
    deck = opened(Report("Review", [drivers.section(analyse_drivers(table, settings))]))
    titles = [slide.shapes.title.text for slide in deck.slides]
    share = float(titles[2].removeprefix("Paid media account for ").partition("%")[0]) / 100
    assert share == pytest.approx((3 * table.TV + table.Radio).sum() / table.Sales.sum(), abs=0.02)
    assert len(set(titles)) == len(titles)


def test_the_summary_does_not_repeat_the_leading_finding_in_other_words():
    figure = style.figure(go.Bar(y=[1, 2]))
    lead = Chart("Lead", figure, finding="TV is ahead", leads=True)
    deck = opened(report_of(lead, Chart("Detail", figure, finding="Radio fell")))
    slides = {slide.shapes.title.text: slide for slide in deck.slides}
    short, full = (tables_in(slides[title])[0] for title in ("In short", "The findings in full"))
    assert [finding for _, finding in short[1:-1]] == ["TV is ahead.", "Radio fell."]
    assert full[1] == ["Part", "TV leads. More."]


def test_a_long_table_is_not_cut_between_a_subtotal_and_its_members():
    names = [f"{INDENT * (12 < row < 19)}row {row}" for row in range(30)]
    deck = opened(report_of(Table("Long", pd.DataFrame({"Driver": names, "Total": 1.0}))))
    parts = [part for slide in deck.slides for part in tables_in(slide) if part[0][0] == "Driver"]
    assert [sum(row[0].startswith(INDENT) for row in part) for part in parts] in ([6, 0], [0, 6])


def test_guesses_of_one_kind_are_said_together_and_once():
    guesses = tuple(Guess(f"“{name}” is money.", ("costs", name), name, {}) for name in "ab")
    (section,) = report_of().sections
    section = replace(section, result=replace(section.result, guesses=guesses))
    deck = opened(Report("Review", [section, replace(section, title="Other")]))
    texts = [shape.text for slide in deck.slides for shape in slide.shapes if shape.has_text_frame]
    assert [text for text in texts if "money" in text] == ["Guessed: “a” is money. Likewise “b”."]


def test_a_report_has_native_charts_whose_sheets_hold_what_they_show(report):
    deck = opened(report)
    waterfall, *others = charts_in(deck)
    names = {"=1+1", "<b>R&D</b>", "bell"}
    assert names <= {name.strip() for name in waterfall.plots[0].categories}
    assert {"=1+1", "<b>R&D</b>"} <= set(sheet_of(waterfall).iloc[:, 0])
    assert "€" in waterfall.value_axis.tick_labels.number_format
    actual = report.sections[0].result.source["Y"].mean()
    assert spans_of(series_of(waterfall))[-1] == pytest.approx([0, actual])
    for chart in (waterfall, *others):
        columns = sheet_of(chart).select_dtypes("number").to_numpy(float).T
        for _, values in series_of(chart):
            assert any(
                np.allclose(c[: len(values)], values[: len(c)], equal_nan=True) for c in columns
            )
    assert not [shape for slide in deck.slides for shape in slide.shapes if shape.shape_type == 13]


@pytest.mark.parametrize(
    "trace",
    [
        go.Waterfall(
            x=[*"abcd"], y=[5, -8, 1, 0], measure=["absolute", "relative", "relative", "total"]
        ),
        go.Bar(y=[*"abcd"], x=[5, -8, 1, -2], base=[0, 5, -3, 0], orientation="h"),
    ],
)
def test_a_waterfall_floats_each_step_even_across_zero(trace):
    chart = only_chart(style.figure(trace))
    assert list(chart.plots[0].categories) == [*"abcd"]
    assert spans_of(series_of(chart)) == [[0, 5], [-3, 5], [-3, -2], [-2, 0]]


def test_a_band_and_layers_on_both_sides_of_zero_keep_their_edges():
    days = pd.date_range("2026-01-05", periods=3, freq="7D")
    figure = style.figure(
        go.Scatter(x=days, y=[1, 2, 3], stackgroup="gains", name="Up"),
        go.Scatter(x=days, y=[-1, -1, -2], stackgroup="losses", name="Down"),
        go.Scatter(x=days, y=[1, 1, 1], stackgroup="gains", name="More"),
        style.band(days, [7, 8, 9], [8, 10, 12], style.ACCENT),
    )
    chart = only_chart(figure)
    names, values = zip(*series_of(chart), strict=True)
    ends = np.cumsum(values, axis=0)
    edges = {n: sorted([list(e - v), list(e)]) for n, v, e in zip(names, values, ends, strict=True)}
    assert edges["More"] == [[1, 2, 3], [2, 3, 4]]
    assert edges["Down"] == [[-1, -1, -2], [0, 0, 0]]
    assert edges["Interval"] == [[7, 8, 9], [8, 10, 12]]
    assert list(sheet_of(chart).iloc[:, 0]) == list(days)


def test_every_row_of_a_long_chart_keeps_its_interval():
    names, sizes = [f"Driver {n}" for n in range(70)], np.arange(70.0)
    whiskers = {"array": sizes / 2, "arrayminus": sizes / 4}
    dots = go.Scatter(x=sizes, y=sizes + 0.2, mode="markers", error_x=whiskers, name="ROI")
    figure = style.figure(dots).update_yaxes(style.named_ticks(names), autorange="reversed")
    sheets = [sheet_of(chart) for chart in charts_in(opened(report_of(Chart("ROI", figure))))]
    assert len(sheets) > 1
    whole = pd.concat(sheets)
    assert list(whole.iloc[:, 0]) == names
    assert whole.iloc[:, 1:].to_numpy() == pytest.approx(np.c_[sizes, sizes / 2, sizes / 4])


def test_a_table_too_long_and_wide_for_a_slide_loses_no_cell():
    frame = pd.DataFrame(np.arange(100_000, 101_200).reshape(40, 30)).add_prefix("Column ")
    frame.insert(0, "Row", [f"Row {n}" for n in range(40)])
    deck = opened(report_of(Table("Wide", frame, most_printed=40, finding="Wide")))
    slides = [slide for slide in deck.slides if slide.shapes.title.text.startswith("Wide")]
    found = {
        (row[0], name): int(text.replace(",", ""))
        for slide in slides
        for header, *rows in tables_in(slide)
        for row in rows
        for name, text in zip(header[1:], row[1:], strict=True)
    }
    assert found == frame.set_index("Row").stack().to_dict()


def test_a_heat_map_is_a_table_a_sankey_is_shapes_and_what_cannot_be_drawn_is_named():
    heat = go.Heatmap(
        z=[[0.1, None], [0.5, 1]], x=["a", "b"], y=["c", "d"], texttemplate="%{z:.0%}"
    )
    flows = go.Sankey(
        node={"label": ["In", "Out"]}, link={"source": [0], "target": [1], "value": [3]}
    )
    traces = {"Heat": heat, "Flows": flows, "Pie": go.Pie(values=[1])}
    deck = opened(
        report_of(*(Chart(name, go.Figure(t), finding=name) for name, t in traces.items()))
    )
    slides = {slide.shapes.title.text: slide for slide in deck.slides}
    assert tables_in(slides["Heat"]) == [
        [[" ", "a", "b"], ["c", "10.0%", " "], ["d", "50.0%", "100.0%"]]
    ]
    assert {"In", "Out"} <= {shape.text for shape in slides["Flows"].shapes if shape.has_text_frame}
    assert "“Pie” is only in the HTML report" in slides["About the data"].placeholders[1].text


def template_with(layouts, size, *, as_potx=False):
    given = Presentation()
    given.slides.add_slide(given.slide_layouts[0]).shapes.title.text = "Last year's secret"
    for place, layout in enumerate(list(given.slide_layouts)):
        layout.name = f"Folie {place}"
        if place and place not in layouts:
            given.slide_layouts.remove(layout)
    given.slide_width, given.slide_height = map(Inches, size)
    given.save(file := io.BytesIO())
    if not as_potx:
        return file.getvalue()
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(potx := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"presentation.main", b"template.main"))
    return potx.getvalue()


@pytest.mark.parametrize(
    ("layouts", "size", "as_potx"),
    [(range(11), (10, 7.5), True), ([5], (13.333, 7.5), False), ([6], (10, 7.5), False)],
)
def test_a_template_gives_its_size_and_theme_and_none_of_its_slides(report, layouts, size, as_potx):
    content = slide_deck(report, template_with(layouts, size, as_potx=as_potx))
    deck = Presentation(io.BytesIO(content))
    assert (deck.slide_width, deck.slide_height) == tuple(map(Inches, size))
    assert {slide.slide_layout.name[:5] for slide in deck.slides} == {"Folie"}
    for shape in (shape for slide in deck.slides for shape in slide.shapes):
        assert 0 <= shape.left <= shape.left + shape.width <= deck.slide_width
        assert 0 <= shape.top <= shape.top + shape.height <= deck.slide_height
        assert not shape.is_placeholder or shape.text or shape.placeholder_format.idx >= 10
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert not any(b"secret" in part for part in parts.values())
    own = b"".join(
        part for name, part in parts.items() if name.startswith(("ppt/slides/", "ppt/charts/"))
    )
    assert b'schemeClr val="accent1"' in own
    assert b"typeface" not in own


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2", b"PK\x05\x06" + bytes(18)])
def test_what_is_no_template_is_refused(content):
    with pytest.raises(InputError, match="not a PowerPoint file"):
        slide_deck(report_of(), content)


def test_the_command_saves_slides_and_refuses_a_bad_template_before_any_work(tmp_path, capsys):
    synergy(rows=200).table.to_csv(file := tmp_path / "data.csv", index=False)
    (template := tmp_path / "house.potx").write_bytes(template_with([1], (10, 7.5), as_potx=True))
    command = ["contributions", file, "--target", "Y", "--driver", "X1", "--model", "network"]
    command += ["--slides", slides := tmp_path / "deck.pptx", "--show-as", "X1=Radio", "--template"]
    assert main([*map(str, command), str(file)]) == 2
    assert not capsys.readouterr().out
    assert main([*map(str, command), str(template)]) == 0
    assert "Radio" in charts_in(Presentation(slides))[0].plots[0].categories
