from urllib.parse import urlsplit

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from support.dashboard import Visitor, serve


def test_work_is_private_and_outlasts_a_sample_a_refresh_and_a_restart(browser, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.gamma(2, 50, (80, 2)), columns=["secret_spend", "tv_spend"])
    table["sales"] = 500 + table @ [3, 1] + random.normal(0, 10, 80)
    table.to_csv(file := tmp_path / "__plan__ <b>$5-$9.csv", index=False)
    (broken := tmp_path / "broken.csv").write_text("a,b\n1,2\n1,2,3\n")

    with serve(tmp_path / "home") as address:
        owner, stranger = Visitor(browser, address), Visitor(browser, address)
        requested = set()
        owner.page.on("request", lambda request: requested.add(urlsplit(request.url).hostname))
        owner.open("data")
        owner.upload(file)
        owner.click("Confirm roles")
        answer = owner.answer()
        assert "secret_spend" in answer
        owner.go("Data")
        owner.upload(broken)
        owner.sees("Line 3 has 3 values")
        owner.sees(file.name)

        stranger.page.goto(owner.page.url)
        stranger.sees("Upload a file")
        stranger.go("Projects")
        stranger.sees("There is no data in it yet")
        expect(stranger.main.get_by_text("plan")).to_have_count(0)
        stranger.page.context.close()

        owner.go("Home")
        owner.click("Simpson's paradox")
        owner.click("Back to")
        owner.open("contributions")
        owner.sees(answer)

    with serve(tmp_path / "home", int(address.rpartition(":")[2])):
        owner.open("contributions")
        owner.sees(answer)
        expect(owner.main.get_by_text("Computed again")).to_have_count(0)
        owner.go("Projects")
        (copy := tmp_path / "copy.apportion").write_bytes(owner.download("Download project"))
        for _ in ("own", "samples"):
            owner.click("Delete")
            owner.page.get_by_role("button", name="Delete for good").click()
            owner.settle()
        assert not list((tmp_path / "home").rglob("*.parquet"))
        owner.upload(broken)
        owner.sees("not an Apportion project")
        owner.upload(copy)
        owner.go("Contributions")
        owner.sees(answer)
        owner.page.context.close()
    assert requested - {None} == {"127.0.0.1"}


def test_behind_a_proxy_the_login_decides_whose_work_is_shown(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_TRUSTED_USER_HEADERS", '{"X-Forwarded-Email": "email"}')
    with serve(tmp_path) as address:

        def arrive(**headers):
            visitor = Visitor(browser, address, extra_http_headers=headers)
            visitor.page.goto(f"{address}/projects")
            return visitor

        first = arrive(**{"X-Forwarded-Email": "a@example.com"})
        first.fill("Name of the open project", "Spring plan")
        first.sees("Saved projects")
        again = arrive(**{"X-Forwarded-Email": "a@example.com"})
        again.sees("Spring plan")
        other = arrive(**{"X-Forwarded-Email": "b@example.com"})
        other.sees("Open a project file")
        expect(other.main.get_by_text("Spring plan")).to_have_count(0)
        nameless = arrive()
        nameless.sees("did not say who you are")
        for visitor in (first, again, other, nameless):
            visitor.page.context.close()
