import pytest

from controller.datasets.labels4rails.dataset import DataSet
from controller.labelling.selection import Filter
from tests.labels.helpers import document, make_dataset, report, run, sign, switch, track


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    documents = {
        "a": document(weather=["snow"], light=["hard shadows"]),
        "b": document(track(), track("left"), weather=["snow"], time_of_day=["night"]),
        "c": document(
            switches=[switch("merge", "left")], weather=["unknown"], mood=["up and away"]
        ),
        "d": document(signs=[sign()], proposed=["signs/0"], time_of_day=["unknown"]),
    }
    return make_dataset(tmp_path_factory.mktemp("set"), documents)


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        ("", "abcd"),
        ("snow", "ab"),
        ("foggy", ""),
        ("Snow AND NOT night", "a"),
        ("not snow and day or night", "bc"),
        ("not (snow and (day or night))", "cd"),
        ("hard shadows or light:Hard_Shadows", "a"),
        ('mood:"up and away"', "c"),
        ("weather:unknown", "c"),
        ("time_of_day:unknown", "d"),
        ("tracks >= 2", "b"),
        ("tracks=1 and switches<1", "ad"),
        ("position:left", "b"),
        ("switch:merge and switch:merge-left and not switch:fork", "c"),
        ("sign:sh1 and model-labelled", "d"),
    ],
)
def test_filters(root, expression, names):
    chosen = Filter(expression).choose(DataSet(root).frames(), pytest.fail)
    assert "".join(frame.name for frame, _ in chosen) == names


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("not snwo", "did you mean 'snow'"),
        ("snow night", "neither a known term"),
        ("unknown", "name one"),
        ("snow and", "a term is missing"),
        ("(snow", "not closed"),
        ("snow)", "unexpected"),
        ("(" * 5000, "200 words"),
    ],
)
def test_a_filter_that_means_nothing_is_refused(root, expression, cause):
    assert cause in run("stats", root, "--where", expression, status=2).output


def test_stats_shows_the_count_and_joins_filters(root):
    assert "2 of 4 labelled frames match" in run("stats", root, "--where", "snow").output
    assert report("stats", root, "--where", "night or signs>0", "--where", "snow")["frames"] == 1


def test_stats_counts_on_past_a_damaged_file_and_says_so(tmp_path):
    root = make_dataset(tmp_path, {"a": "{", "b": document()}, images="bc")
    counts = report("stats", root, root, status=2)
    assert (counts["frames"], counts["unlabelled_images"]) == (1, 1)
    assert "a.json" in counts["problems"][0]
