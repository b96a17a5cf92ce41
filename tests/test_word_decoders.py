"""The word decoders and the network against plain formulas."""

import itertools

import numpy as np
import pytest

from descbench_builtin.readers import ctc, network
from descbench_builtin.readers.lexicon import Pattern, WordList
from descbench_builtin.readers.phan import Phan, alignment_scores
from descbench_builtin.readers.plex import Plex, chain_costs, pair_costs
from descbench_builtin.readers.spelling import Alphabet, Speller, Trie

SEEDS = pytest.mark.parametrize("seed", range(4))


def random_words(rng, letters=3, longest=5):
    return sorted({tuple(rng.integers(letters, size=rng.integers(1, longest + 1)).tolist()) for _ in range(60)})


def trie_of(words):
    return Trie.of(["".join(map(chr, word)) for word in words])


def by_enumeration(probabilities):
    """Each word's probability, as the sum over all paths. The last class is the blank."""
    columns, classes = probabilities.shape
    totals = {}
    for path in itertools.product(range(classes), repeat=columns):
        word = tuple(letter for letter, _ in itertools.groupby(path) if letter < classes - 1)
        totals[word] = totals.get(word, 0) + probabilities[range(columns), path].astype(float).prod()
    return totals


@SEEDS
def test_plex_over_the_trie_equals_a_viterbi_for_each_word(seed):
    rng = np.random.default_rng(seed)
    costs, links, (first, last) = (rng.normal(size=shape).astype(np.float32) for shape in ((3, 7), (7, 7), (2, 7)))

    def viterbi(word):
        best = first + costs[word[0]]
        for letter in word[1:]:
            best = (best[:, None] + links).min(axis=0) + costs[letter]
        return (best + last).min()

    words = random_words(rng)
    found = chain_costs(costs, links.T.copy(), first, last, *trie_of(words).arrays)
    assert found == pytest.approx([viterbi(word[::-1]) for word in words], abs=1e-4)


def test_a_box_follows_its_left_neighbour_for_free_and_never_its_right_one():
    costs = pair_costs(np.array([[0, 0, 20, 30], [20, 0, 20, 30], [30, 3, 10, 30], [200, 0, 20, 30]]))
    assert costs[0, 1] == 0
    assert costs[0, 2] == pytest.approx(10 / 10 + 2 * 3 / 30 + 0.5)
    assert np.isnan(costs[[1, 0, 0], [0, 0, 3]]).all()


@SEEDS
def test_phans_alignment_equals_its_recurrence(seed):
    rng = np.random.default_rng(seed)
    table, empty = rng.random((3, 4), np.float32), rng.random(4, np.float32)

    def best(word, count):
        options = [best(word[:-1], count) - 0.1] if word else []
        options += [best(word, count - 1) + empty[count - 1]] if count else []
        options += [best(word[:-1], count - 1) + table[word[-1], count - 1]] if word and count else []
        return max(options, default=0)

    words = random_words(rng, longest=4)
    found = alignment_scores(table, empty, 0.1, *trie_of(words).arrays)
    assert found == pytest.approx([best(word, 4) for word in words], abs=1e-5)


@SEEDS
def test_ctc_sums_over_all_paths_and_pruning_drops_only_unlikely_words(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet([0.4] * 4, 5).astype(np.float32)
    words, totals = random_words(rng, longest=6), by_enumeration(probabilities)
    expected = np.array([totals.get(word, 0) for word in words])
    arguments = probabilities[:, :-1].T.copy(), probabilities[:, -1].copy(), *trie_of(words).arrays
    whole, all_nodes = ctc.word_probabilities(*arguments, 0.0, 0.0)
    pruned, fewer_nodes = ctc.word_probabilities(*arguments, 0.0, 0.2)
    assert whole == pytest.approx(expected, rel=1e-4)
    assert (pruned == whole)[whole > 0.2 * whole.max()].all() and fewer_nodes < all_nodes


def test_the_networks_gradient_is_that_of_the_ctc_loss():
    rng = np.random.default_rng(0)
    layers = [network.Layer(2, 1, 4), network.Layer(3, 2, 5), network.Layer(2, 1, 4)]
    weights = network.initial_weights(layers, 3, rng)
    weights[-1] *= 10
    cells, live, word = rng.normal(size=(5, 6, 3)).astype(np.float32), np.ones(5, bool), (1, 1, 0)

    def loss(weights):
        logits = network.forward(layers, weights, cells, live)[-1][1][:, 0]
        return -np.log(by_enumeration(network.softmax(logits))[word])

    trace = network.forward(layers, weights, cells, live)
    slope = np.zeros((5, 4), np.float32)
    assert ctc.loss_slope(network.softmax(trace[-1][1][:, 0]), np.array(word), slope) == pytest.approx(loss(weights))
    for depth, gradient in enumerate(network.backward(layers, weights, trace, slope)):
        step = 1e-3 * gradient / np.linalg.norm(gradient)
        up, down = ([m + sign * step if at == depth else m for at, m in enumerate(weights)] for sign in (1, -1))
        assert (loss(up) - loss(down)) / 2e-3 == pytest.approx(np.linalg.norm(gradient), rel=0.03)


def test_a_word_with_too_few_columns_teaches_nothing():
    slope = np.zeros((2, 3), np.float32)
    assert ctc.loss_slope(np.full((2, 3), 1 / 3, np.float32), np.array([0, 0]), slope) == 0
    assert not slope.any()


CLASSES = sorted("0158ABEHORSTbehorstאבג")


def seen(*characters):
    """Candidates side by side. Each is a string of classes, the likeliest first."""
    probabilities = np.full((len(characters), len(CLASSES) + 1), 1e-3, np.float32)
    for row, options in zip(probabilities, characters, strict=True):
        row[[CLASSES.index(option) for option in options]] = [0.7, 0.25][: len(options)]
    return [(np.array([[22 * at, 0, 20, 30] for at in range(len(characters))]), probabilities)]


@pytest.mark.parametrize("kind", [Plex, Phan])
@pytest.mark.parametrize(
    ("characters", "lexicon", "expected"),
    [
        ("THERE", ("THE", "HERE", "THERE", "THEREBY"), "THERE"),
        ("THERE", ("three", "there"), "there"),
        ("There", ("THERE", "There", "there"), "There"),
        ("BOBS", ("Bob's", "boss"), "Bob's"),
        ("ROSE", ("Rosé", "Ross"), "Rosé"),
        ("ROSE", ("Rozz", "Roze"), "Roze"),
        ("Best", None, "Best"),
        ("B15", (), "B15"),
        (("8B", "E", "5", "1"), Pattern("AA-99"), "BE-51"),
        (("8B", "0O", "S5", "1"), Pattern("A9|a?a9|999999"), "b0s1"),
        ("גבא", ("אבג", "גבא"), "אבג"),
        ("גבא", None, "אבג"),
    ],
)
def test_spelling(kind, characters, lexicon, expected):
    reader = kind()
    reader.classes_ = CLASSES
    answers = reader.answer([seen(*characters)], [lexicon])
    assert answers.predicted == [expected]
    assert 0 <= answers.score[0] <= 1


def test_the_papers_cost_lets_a_word_be_read_inside_a_longer_one():
    reader = Plex(unread=0)
    reader.classes_ = CLASSES
    assert reader.answer([seen("T", "H", "E", "BR", "SE")], [("THE", "THERE")]).predicted == ["THE"]


def test_ties_do_not_depend_on_the_order_of_the_lexicon():
    speller = Speller(Alphabet(tuple("ab")), lambda trie: np.zeros(len(trie.shared)))
    orders = itertools.permutations(["ba", "Ab", "ab", "a-b"])
    assert len({speller.read(WordList.of(order), list) for order in orders}) == 1
