"""Every sample that the dashboard offers."""

from importlib import import_module
from pkgutil import iter_modules

from apportion import samples
from apportion.samples.sample import Sample


def all_samples() -> dict[str, Sample]:
    """The `SAMPLES` of each module in this package, by key."""
    names = (f"{samples.__name__}.{module.name}" for module in iter_modules(samples.__path__))
    found = (getattr(import_module(name), "SAMPLES", ()) for name in names)
    return {sample.key: sample for group in found for sample in group}
