"""The operator's Streamlit settings win, and Apportion's hold where theirs are silent."""

import json
import os
import subprocess
import sys
from pathlib import Path

# The real command, up to the moment at which it would start to listen.
REPORT_SETTINGS = """
import json, sys
from streamlit import config
from streamlit.web import bootstrap
from apportion.cli import main
bootstrap.run_asgi_app = lambda *_: print(
    json.dumps({key: option.value for key, option in config.get_config_options().items()})
)
main(["dashboard", "--server.headless", "true", *sys.argv[1:]])
"""


def settings(folder, home, *options, **variables):
    environment = os.environ | {"HOME": str(home), "USERPROFILE": str(home)} | variables
    command = [sys.executable, "-c", REPORT_SETTINGS, *options]
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment))


def configured(folder, text):
    (folder / ".streamlit").mkdir(parents=True)
    (folder / ".streamlit" / "config.toml").write_text(text)
    return folder


def test_each_place_overrules_the_ones_below_it(tmp_path):
    home = configured(tmp_path / "home", "server.maxUploadSize = 1\ntheme.baseFontSize = 11")
    folder = configured(
        tmp_path / "site",
        """
        server.allowedHosts = ["apportion.example.com"]
        server.maxUploadSize = 2
        client.toolbarMode = "minimal"
        theme.baseRadius = "1rem"
        theme.primaryColor = "#aa0000"
        theme.dark.textColor = "#eeeeee"
        """,
    )
    found = settings(
        folder, home, "--theme.baseRadius", "3rem", STREAMLIT_CLIENT_TOOLBAR_MODE="developer"
    )
    expected = {
        "theme.baseRadius": "3rem",
        "client.toolbarMode": "developer",
        "server.allowedHosts": ["apportion.example.com"],
        "server.maxUploadSize": 2,
        "theme.baseFontSize": 11,
        "theme.primaryColor": "#aa0000",
        "theme.light.primaryColor": None,
        "theme.dark.textColor": "#eeeeee",
        "server.address": "127.0.0.1",
        "browser.gatherUsageStats": False,
        "client.showErrorDetails": "none",
    }
    assert {key: found[key] for key in expected} == expected


def test_started_in_the_clone_its_file_is_still_only_the_defaults(tmp_path):
    found = settings(Path(__file__).parents[2], configured(tmp_path, "server.maxUploadSize = 1"))
    assert (found["server.maxUploadSize"], found["server.address"]) == (1, "127.0.0.1")
    assert found["theme.light.primaryColor"] == "#0b63a5"
