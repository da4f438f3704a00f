"""The manual's own set-ups, with only their hosts, ports and folders changed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.dashboard import Visitor, free_port, serve
from support.openid import CLIENT_ID, CLIENT_SECRET, openid_provider

MANUAL = Path(__file__).parents[2] / "docs" / "serving.md"
HOST = "apportion.localhost"  # Chromium takes any such name for loopback.
NAME_FIELD = "Name of the open project"


def example(heading, language, changes):
    section = MANUAL.read_text(encoding="utf-8").partition(f"## {heading}\n")[2]
    text = re.search(f"```{language}\n(.*?)\n```", section, re.DOTALL)[1]
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, str(new))
    return text.replace("apportion.example.com", HOST)


def serve_as_in_manual(heading, folder, port=None):
    start = f"exec {shlex.quote(sys.executable)} -m apportion dashboard"
    line = example(heading, "sh", {"apportion dashboard": start})
    line = line.replace("/srv/apportion", shlex.quote(str(folder / "home")))
    command = ["sh", "-c", f'cd {shlex.quote(str(folder))} && {line} "$@"']
    return serve(folder / "home", port, command)


@pytest.fixture
def nginx(tmp_path):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs nginx")
    certify = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST}".split()
    files = ["-keyout", "apportion.key", "-out", "apportion.crt"]
    subprocess.run([*certify, *files], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "apportion.htpasswd").write_text("ana:{PLAIN}ana's\nben:{PLAIN}ben's\n")

    @contextmanager
    def in_front_of(address):
        port = free_port()
        changes = {"8443": f"127.0.0.1:{port}", "/etc/nginx": tmp_path}
        server = example("A proxy", "nginx", changes | {"http://127.0.0.1:8501": address})
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        spools = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log off; {spools}\n{server} }}"
        )
        with subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as run:
            try:
                while not (tmp_path / "nginx.pid").exists():  # Written once it listens.
                    with pytest.raises(subprocess.TimeoutExpired):
                        run.wait(0.05)
                yield f"https://{HOST}:{port}"
            finally:
                run.kill()

    return in_front_of


def test_behind_nginx_on_a_port_of_its_own(browser, nginx, tmp_path):
    rows = (f"{n % 89},{n % 97},{'x' * 5000}\n" for n in range(300))  # Past nginx's 1 MB.
    (file := tmp_path / "spring.csv").write_text("sales,tv,remark\n" + "".join(rows))
    with serve_as_in_manual("A proxy", tmp_path) as direct, nginx(direct) as address:

        def arrive(name, **context):
            login = {"username": name, "password": f"{name}'s"}
            return Visitor(
                browser, address, http_credentials=login, ignore_https_errors=True, **context
            )

        ana, again, nobody = arrive("ana"), arrive("ana"), arrive("nobody")
        ana.open("data")
        ana.upload(file)
        again.open("projects")
        again.sees("300 rows")
        assert again.download("Download project").startswith(b"PK")

        ben = arrive("ben", extra_http_headers={"X-Forwarded-Email": "ana"})
        ben.open("projects")
        ben.sees("There is no data in it yet")
        assert nobody.page.goto(address).status == 401
        nobody.page.goto(direct.replace("127.0.0.1", HOST))
        nobody.sees("did not say who you are")
        for visitor in (ana, again, ben, nobody):
            visitor.page.context.close()


def test_a_login_with_an_openid_provider(browser, tmp_path):
    port = free_port()
    address = f"http://{HOST}:{port}"

    def log_in(visitor, name):
        visitor.open("projects")
        expect(visitor.main.get_by_text("Open a project file")).to_have_count(0)
        visitor.main.get_by_role("button", name="Log in").click()
        visitor.page.get_by_label("Name", exact=True).fill(name)
        visitor.page.get_by_role("button", name="Sign in").click()
        visitor.go("Projects")
        visitor.sees("Open a project file")

    with openid_provider() as issuer:
        changes = {
            "https://apportion.example.com": address,
            "https://login.example.com": issuer,
            'client_id = "..."': f'client_id = "{CLIENT_ID}"',
            'client_secret = "..."': f'client_secret = "{CLIENT_SECRET}"',
        }
        (secrets := tmp_path / ".streamlit" / "secrets.toml").parent.mkdir()
        secrets.write_text(example("Streamlit's login", "toml", changes))
        with serve_as_in_manual("Streamlit's login", tmp_path, port):
            desk, laptop = Visitor(browser, address), Visitor(browser, address)
            log_in(desk, "ana")
            desk.fill(NAME_FIELD, "Spring plan")
            desk.sees("Saved projects")
            with desk.page.expect_event("load"):
                desk.main.get_by_role("button", name="Log out").click()
            desk.sees("Log in")

            log_in(desk, "ben")
            expect(desk.main.get_by_text("Spring plan")).to_have_count(0)
            log_in(laptop, "ana")
            laptop.sees("Spring plan")
            for visitor in (desk, laptop):
                visitor.page.context.close()


def test_two_dashboards_on_one_home_lose_nothing(browser, tmp_path):
    with serve(tmp_path) as first, serve(tmp_path) as second:
        here, there = Visitor(browser, first), Visitor(browser, second)
        here.open("projects")
        here.fill(NAME_FIELD, "Draft")
        there.page.context.add_cookies(here.page.context.cookies())
        there.open("projects")
        here.fill(NAME_FIELD, "Spring plan")
        there.go("Home")
        there.go("Projects")
        there.sees("Spring plan")

        here.fill(NAME_FIELD, "Summer plan")
        there.fill(NAME_FIELD, "Autumn plan")
        there.sees("Another dashboard changed the same part")
        here.open("projects")
        here.sees("Summer plan")
        here.sees("Autumn plan (copy)")
        for visitor in (here, there):
            visitor.page.context.close()
