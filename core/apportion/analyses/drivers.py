from apportion.analyses import Analysis
from apportion.drivers import DriverSettings, analyse_drivers
from apportion.report.drivers import section

ANALYSIS = Analysis(
    "drivers",
    "What drove the result",
    "pages/data.py",
    DriverSettings,
    analyse_drivers,
    section,
    pages={
        **dict.fromkeys(("neutral", "states"), "pages/states.py"),
        **dict.fromkeys(("model", "level", "network"), "pages/model.py"),
        "lift_tests": "pages/calibration.py",
    },
)
