"""Exports in the shapes that advertising and analytics tools give them."""

import pandas as pd
import pytest

from apportion.tables import FileSteps, Recipe, as_dates, prepare, read_table

SEARCH_ADS = (
    'Campaign report\n"May 20, 2025 - May 22, 2025"\n'
    "Day\tCampaign\tCurrency code\tCost\tImpr.\tConversions\n"
    '2025-05-20\tShoes\tEUR\t"2,000.50"\t"31,000"\t7.5\n'
    '2025-05-20\tHats #1\tEUR\t40.00\t"1,200"\t --\n'
    '2025-05-21\tShoes\tEUR\t"1,500.25"\t"28,400"\t6\n'
    '2025-05-22\tShoes\tEUR\t"1,000.00"\t"20,100"\t5\n'
    '2025-05-22\tHats #1\tEUR\t60.00\t"1,900"\t2\n'
    'Total: Campaigns\t --\tEUR\t"4,600.75"\t"82,600"\t20.5\n'
    'Total: Account\t --\tEUR\t"9,999.00"\t"99,000"\t31\n'
).encode("utf-16")
SOCIAL_ADS = (
    b"Campaign name,Day,Amount spent (EUR),Impressions,Reporting starts\n"
    b",,61.5,600,2025-05-20\n"
    b"Launch,2025-05-20,10.5,100,2025-05-20\n"
    b"Launch,2025-05-21,20.5,200,2025-05-21\n"
    b"Launch,2025-05-22,30.5,300,2025-05-22\n"
)
SALES = (
    "Chiffre d’affaires;;\r\n;;\r\nDate;Recettes;Cinéma\r\n"
    "20/05/2025;21\xa0000,50 €;1\xa0500,00 €\r\n"
    "21/05/2025;19\xa0250,25 €;0,00 €\r\n"
    "22/05/2025;22\xa0100,00 €;300,50 €\r\n"
).encode("cp1252")


def test_three_exports_join_into_one_driver_table():
    tables = [read_table(export).table for export in (SALES, SEARCH_ADS, SOCIAL_ADS)]
    table = prepare(tables).table
    assert table["Date"].tolist() == list(pd.date_range("2025-05-20", periods=3))
    assert table.drop(columns="Date").fillna(-1).to_dict("list") == {
        "Recettes": [21000.5, 19250.25, 22100],
        "Cinéma": [1500, 0, 300.5],
        "Hats #1": [40, 0, 60],
        "Conversions": [7.5, 6, 7],
        "Shoes": [2000.5, 1500.25, 1000],
        "Launch": [10.5, 20.5, 30.5],
    }


def test_what_was_skipped_or_converted_is_listed():
    reading = read_table(SEARCH_ADS)
    assert reading.table["Impr."].sum() == 82_600
    for told in ("2 lines above the header", "2 total rows", "between thousands", "“--”"):
        assert told in " ".join(reading.notes)


def test_a_path_export_loses_its_preamble_and_its_unnamed_total():
    table = read_table(
        b"# -----\n# Paths, all of them\n# 20250101-20250131\n\nPath,Conversions,Value\n"
        b'Video > Direct,"2,500","$40,000.25"\n"[""Email \xc3\x97 2""]",40,"$1,000.50"\n'
        b',"2,540","$41,000.75"\n'
    ).table
    assert table.to_dict("list") == {
        "Path": ["Video > Direct", '["Email × 2"]'],
        "Conversions": [2500, 40],
        "Value": [40000.25, 1000.5],
    }


def test_an_event_log_keeps_its_rows_without_a_user_and_every_digit():
    table = read_table(
        b"event_timestamp,user_pseudo_id,source,revenue\n"
        b"1747700000000001,1234567890.1747700001,video,\n"
        b"1747700000000002,1234567890.1747700002,,5\n"
        b"1747700000000003,,,7\n"
        b"1747700000000004,,,12\n"
    ).table
    assert table["user_pseudo_id"].nunique() == 2
    assert as_dates(table["event_timestamp"]).dt.microsecond.tolist() == [1, 2, 3, 4]


def test_the_reference_exports(shared):
    tables = {path.stem: read_table(path).table for path in (shared / "exports").iterdir()}
    assert tables["ga4_paths"]["Key events"].tolist() == [30, 20, 10]
    assert tables["ua_paths"].iloc[:, 1:].sum().tolist() == [1230, 13_700.75]
    assert tables["ga4_events"]["user_pseudo_id"].isna().sum() == 2
    joined = prepare([tables[name] for name in ("ventes", "google_ads", "meta_ads")]).table
    assert joined["Date"].tolist() == list(pd.date_range("2026-03-12", periods=3))
    sums = joined[["Ventes", "Télévision", "Brand", "Generic #2", "Spring"]].sum()
    assert sums.tolist() == pytest.approx([37_501.25, 2_100.5, 3_300.75, 500, 360.6])


def test_campaigns_are_combined_into_channels_and_a_new_one_is_named():
    steps = FileSteps(date="day", campaign="campaign", columns=["cost"], channels={"SHOES": "Ads"})
    prepared = prepare([read_table(SEARCH_ADS).table], Recipe(files=[steps]))
    assert "No channel was chosen for “Hats #1”" in prepared.steps[0].did
    both = steps.model_copy(update={"channels": {"Shoes": "Ads", "Hats #1": "Ads"}})
    table = prepare([read_table(SEARCH_ADS).table], Recipe(files=[both])).table
    assert table["Ads"].tolist() == [2040.5, 1500.25, 1060]


def test_the_prepare_command_prints_the_joined_table(tmp_path, capsys):
    from apportion.cli import main

    (tmp_path / "sales.csv").write_bytes(SALES)
    (tmp_path / "ads.csv").write_bytes(SEARCH_ADS)
    files = [str(tmp_path / "sales.csv"), str(tmp_path / "ads.csv")]
    assert main(["prepare", *files, "--gaps", "zero", "--channel", "shoes=Search"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[0] == "Date,Recettes,Cinéma,Hats #1,Search,Conversions"
    assert out.splitlines()[2] == "2025-05-21,19250.25,0.0,0.0,1500.25,6.0"
    assert "Set 1 gap" in err
    assert main(["prepare", *files, "--keep", "Clicks"]) == 2
