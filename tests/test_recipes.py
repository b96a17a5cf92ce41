import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descbench import InputError
from descbench.recipe import build_recipe, load_recipe
from descbench.registry import registry
from descbench.specs import Spec
from descbench.text import from_cell, printable, to_cell


def test_brackets_hold_sweeps_lists_and_nested_options():
    spec = Spec.parse("hog[svm.C=1,10; a=(1,2), encoder=bow[words=4,soft=true]]")
    assert spec.options == {"svm.C": ["1", "10"], "a": ["(1,2)"], "encoder": ["bow[words=4,soft=true]"]}
    assert [point.values["svm.C"] for point in spec.points()] == [1, 10]
    assert spec.points()[0].values["a"] == [1, 2]


def test_a_path_keeps_its_own_brackets():
    assert Spec.parse("scans [2024]/crops[folds=3]") == Spec("scans [2024]/crops", {"folds": ["3"]})


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("hgo", ["Unknown method", "Did you mean hog"]),
        ("hog[svm.kernel=cubic]", ["classifier svm", "'cubic'", "linear or rbf"]),
        ("hog[prepare.size=0]", ["size = 0", "at least 4"]),
        ("hog[svn.C=1]", ["Unknown stage", "Did you mean svm"]),
        ("hog[svm.kernal=rbf]", ["Did you mean kernel"]),
        ("hog[svm.C=1", ["closing bracket"]),
        ("hog[svm.C=]", ["empty value"]),
        ("missing.toml", ["Cannot read missing.toml"]),
    ],
)
def test_mistakes_are_named_with_what_is_allowed(method, words):
    with pytest.raises(InputError) as raised:
        load_recipe(method)
    assert all(word in str(raised.value) for word in words), raised.value


def test_a_recipe_file_inherits_and_overrides(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("base = 'hog[prepare.size=32]'\nclassifier = 'knn'\n", encoding="utf-8-sig")
    recipe = load_recipe(str(path))
    assert (recipe.branches[0].descriptor.name, recipe.branches[0].prepare.size) == ("hog", 32)
    assert recipe.classifier.name == "knn"


@pytest.mark.parametrize(
    ("text", "message"),
    [("descriptr = 'hog'", "Did you mean descriptor"), ("base = 'mine.toml'", "its own base"), ("a = b", "not valid")],
)
def test_a_faulty_recipe_file_is_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_recipe(str(tmp_path / "mine.toml"))


def test_an_override_can_address_one_branch():
    table = {"descriptor": "pixels", "branches": [{"name": "a"}, {"name": "b"}]}
    recipe = build_recipe("two", table, {"b.prepare.size": 16, "b.weight": 2})
    assert [(branch.prepare.size, branch.weight) for branch in recipe.branches] == [(48, 1), (16, 2)]


@pytest.mark.parametrize("name", registry().entries("method"))
def test_every_named_method_reads_back_from_its_table(name):
    recipe = load_recipe(name)
    assert build_recipe(name, recipe.table()).digest == recipe.digest


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("='+-@1a\t\x1b", max_size=5))
def test_text_stays_text(text):
    assert from_cell(to_cell(text)) == text
    assert len(text) < 2 or not to_cell(text).startswith(("=", "@", "\t"))
    assert printable(text).isprintable()


def test_a_subclass_can_change_a_default_without_annotating_it():
    class Larger(registry().get("preparation", "resize")):
        size = 96

    assert Larger().size == 96
    with pytest.raises(InputError, match="at least 4"):
        Larger(size=1)
