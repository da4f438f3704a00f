import pytest
from pydantic import Field

from apportion.column_fields import columns_named, renamed
from apportion.errors import InputError
from apportion.settings import Column, Options, Settings


class Trial(Options):
    driver: Column
    note: str = ""


class Graph(Options):
    arcs: tuple[tuple[Column, Column], ...] = ()


class Example(Settings):
    target: Column
    date: Column | None = None
    label: str = ""
    drivers: tuple[Column, ...] = Field(default=(), max_length=5)
    signs: dict[Column, str] = Field(default_factory=dict)
    costs: dict[Column, float | Column] = Field(default_factory=dict)
    trials: tuple[Trial, ...] = ()
    graph: Graph = Graph()


def example(a="a", b="b"):
    """Every text that is no column is spelled like one."""
    return Example(
        target="y",
        date=a,
        label="a",
        drivers=(a, b),
        signs={a: "b", b: "a"},
        costs={a: 2.0, b: a, "y": 1.0},
        trials=(Trial(driver=a, note="b"), Trial(driver=b, note="a")),
        graph=Graph(arcs=((b, a), (b, "y"))),
    )


def test_only_the_names_of_columns_are_listed_and_respelled():
    assert example("p", "q").named_columns == ["y", "p", "q"]
    swapped = example().respelled(lambda name: {"a": "b", "b": "a"}.get(name, name))
    assert swapped == example("b", "a")
    assert "level" not in swapped.model_fields_set


def test_whatever_names_a_dropped_column_goes():
    assert example().without_columns(["a"]) == Example(
        target="y",
        label="a",
        drivers=("b",),
        signs={"b": "a"},
        costs={"y": 1.0},
        trials=(Trial(driver="b", note="a"),),
        graph=Graph(arcs=(("b", "y"),)),
    )
    fewer_signs = example().model_copy(update={"signs": {"b": "a"}})
    assert example().without_columns(["a"], only=["signs"]) == fewer_signs
    with pytest.raises(InputError, match="Choose the target"):
        example().without_columns(["y"])


def test_unfinished_choices_are_followed_as_far_as_they_go():
    choices = {"target": None, "date": "", "drivers": ["a"], "graph": {"arcs": [["b"]]}, "x": "a"}
    assert columns_named(Example, choices) == ["a"]
    assert renamed(Example, choices, str.upper) == choices | {"drivers": ["A"]}


def test_a_wrong_value_is_refused_in_the_users_terms():
    with pytest.raises(InputError, match=r"^The setting “costs a” must be a number\.$"):
        Example.parse({"target": "y", "costs": {"a": []}})
