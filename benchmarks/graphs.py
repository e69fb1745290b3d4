"""Measure rules between relations on generated graphs and, with `--data`, on two public ones.

Prediction measures `Reverie.discovering()`, and the audit fits every fact. Times are CPU seconds.
"""

import argparse
import resource
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from reverie import Reverie
from reverie.data.family import generate_family
from reverie.discovery.rules.audit import audit_facts
from reverie.discovery.rules.fitting import fit_rules
from reverie.discovery.rules.graph import Graph

type Fact = tuple[str, str, str]
"""A head, a relation and a tail."""

_PLANTED_COUNT = 20
_MAX_RANKED_QUESTIONS = 1500


class Measurement(NamedTuple):
    """The two rates are over questions with no taught answer; the MRR is over held-out facts."""

    derived_right_rate: float
    derived_wrong_rate: float
    mean_reciprocal_rank: float
    overruled_count: int
    """The number of taught questions whose winner is not a taught answer."""
    fit_seconds: float
    """The time to train and to answer the first question."""


def generate_genealogy(rng: Random, founder_count: int = 80) -> list[Fact]:
    """Return four generations from `founder_count` people, with some second marriages."""
    is_female = {f"p{index}": index % 2 == 0 for index in range(founder_count)}
    generation, facts = list(is_female), []
    for _ in range(3):
        rng.shuffle(generation)
        women = [person for person in generation if is_female[person]]
        men = [person for person in generation if not is_female[person]]
        couples = list(zip(women, men, strict=False))
        couples += zip(women[: len(couples) // 10], reversed(men), strict=False)
        generation = []
        for wife, husband in couples:
            facts += [(wife, "husband", husband), (husband, "wife", wife)]
            children = [f"p{len(is_female) + index}" for index in range(rng.randrange(6))]
            for child in children:
                is_female[child] = rng.random() < 0.5
                relation = "daughter" if is_female[child] else "son"
                facts += [(child, "mother", wife), (child, "father", husband)]
                facts += [(wife, relation, child), (husband, relation, child)]
            for first, second in permutations(children, 2):
                facts.append((first, "sister" if is_female[second] else "brother", second))
            generation += children
    return list(dict.fromkeys(facts))


def generate_geography(rng: Random) -> list[Fact]:
    """Return people, firms, cities and countries, with exact rules and rules that hold 80%."""
    countries = {f"city{index}": rng.randrange(15) for index in range(90)}
    cities = list(countries)
    offices = {f"firm{index}": rng.choice(cities) for index in range(120)}
    facts = [(city, "in", f"country{country}") for city, country in countries.items()]
    facts += [(f"country{index}", "language", f"language{index % 9}") for index in range(15)]
    facts += [(firm, "office", city) for firm, city in offices.items()]
    for person in (f"p{index}" for index in range(600)):
        firm = rng.choice(list(offices))
        city = offices[firm] if rng.random() < 0.8 else rng.choice(cities)
        facts += [(person, "employer", firm), (person, "home", city)]
        facts += [(person, "citizen", f"country{countries[city]}")]
        facts += [(person, "speaks", f"language{countries[city] % 9}")]
    return facts


def generate_blocks(rng: Random) -> list[Fact]:
    """Return a stochastic block model: 12 dense relations between 8 hidden classes of 10."""
    pairs = list(product(range(8), repeat=2))
    blocks = {f"r{index}": rng.sample(pairs, 5) for index in range(12)}
    return [
        (f"e{first}.{head}", relation, f"e{second}.{tail}")
        for relation, class_pairs in blocks.items()
        for (first, second), head, tail in product(class_pairs, range(10), range(10))
        if rng.random() < 0.9
    ]


def generate_random_graph(rng: Random, entity_count: int, fact_count: int) -> list[Fact]:
    """Return up to `fact_count` uniformly random facts of 8 relations."""
    entities = [f"e{index}" for index in range(entity_count)]
    facts = (
        (rng.choice(entities), f"r{rng.randrange(8)}", rng.choice(entities))
        for _ in range(fact_count)
    )
    return list(dict.fromkeys(facts))


def split_questions(facts: Sequence[Fact], rng: Random) -> tuple[list[Fact], list[Fact]]:
    """Return the taught `facts`, and all the answers to a tenth of the questions."""
    questions = list(dict.fromkeys(fact[:2] for fact in facts))
    held_out = set(rng.sample(questions, len(questions) // 10))
    taught = [fact for fact in facts if fact[:2] not in held_out]
    return taught, [fact for fact in facts if fact[:2] in held_out]


def split_facts(facts: Sequence[Fact], rng: Random) -> tuple[list[Fact], list[Fact]]:
    """Return nine tenths of `facts`, shuffled, and the remainder."""
    shuffled = rng.sample(facts, len(facts))
    return shuffled[len(facts) // 10 :], shuffled[: len(facts) // 10]


def build_graph(facts: Sequence[Fact]) -> tuple[Graph, defaultdict[str, int]]:
    """Return `facts` as a graph with one step for each, and a map that gives any token an id."""
    ids: defaultdict[str, int] = defaultdict(lambda: len(ids))
    heads, relations, tails = np.array([[ids[token] for token in fact] for fact in facts]).T
    return Graph(heads, relations, tails, np.arange(1, len(facts) + 1)), ids


def measure_prediction(
    taught: Sequence[Fact], held_out: Sequence[Fact], other_facts: Sequence[Fact] = ()
) -> Measurement:
    """Teach `taught` and ask `held_out`. Ranks are filtered by both and by `other_facts`."""
    ids: defaultdict[str, int] = defaultdict(lambda: len(ids))
    answers, taught_answers, targets = (
        _group_tails(facts, ids) for facts in ([*taught, *held_out, *other_facts], taught, held_out)
    )
    questions = list(targets)[:_MAX_RANKED_QUESTIONS]
    windows = [(*question, "=") for question in questions]
    start = time.process_time()
    model = Reverie.discovering()
    model.train([(head, relation, "=", tail) for head, relation, tail in taught])
    model.predict(windows[0])
    fit_seconds = time.process_time() - start
    votes, (winners, bases, _) = model.score_many(windows), model.predict_batch(windows)
    token_ids = [ids[token] for token in votes["token"]]
    scores = np.zeros((len(questions), len(ids)))
    scores[votes["window"], token_ids] = votes["score"]

    reciprocal_ranks, outcomes, overruled_count = [], [], 0
    for question, row, token, basis in zip(questions, scores, winners, bases, strict=True):
        winner = ids.get(token or "")
        if question in taught_answers:
            overruled_count += winner not in taught_answers[question]
        else:
            is_derived, is_right = basis == "derived", winner in answers[question]
            outcomes.append([is_derived and is_right, is_derived and not is_right])
        rivals = np.delete(row, answers[question])
        reciprocal_ranks += [
            1 / (1 + np.sum(rivals > row[tail]) + np.sum(rivals == row[tail]) / 2)
            for tail in targets[question]
        ]
    right_rate, wrong_rate = (
        sum(bool(outcome[column]) for outcome in outcomes) / max(len(outcomes), 1)
        for column in range(2)
    )
    mean_reciprocal_rank = float(np.mean(reciprocal_ranks))
    return Measurement(right_rate, wrong_rate, mean_reciprocal_rank, overruled_count, fit_seconds)


def measure_audit(facts: Sequence[Fact], rng: Random) -> str:
    """Delete 20 of `facts`, corrupt 20 others, and describe where the audit ranks them."""
    selected = rng.sample(facts, 2 * _PLANTED_COUNT)
    deleted, known = set(selected[:_PLANTED_COUNT]), set(facts)
    replacements = {}
    for fact in selected[_PLANTED_COUNT:]:
        corrupted, position = fact, rng.choice([1, 2])
        while corrupted in known:
            value = rng.choice(facts)[position]
            corrupted = (fact[0], value, fact[2]) if position == 1 else (fact[0], fact[1], value)
        known.add(corrupted)
        replacements[fact] = corrupted
    graph, ids = build_graph(
        [replacements.get(fact, fact) for fact in facts if fact not in deleted]
    )
    rules, names = fit_rules(graph), list(ids)
    start = time.process_time()
    audit = audit_facts(rules)
    seconds = time.process_time() - start

    def decode_fact(row: tuple[int, int, int]) -> Fact:
        return names[row[0]], names[row[1]], names[row[2]]

    is_planted = [decode_fact(row.fact[:3]) in replacements.values() for row in audit.suspects]
    is_deleted = [decode_fact(row[:3]) in deleted for row in audit.missing]
    fixed_count = sum(
        replacements.get(decode_fact(row.fix[:3])) == decode_fact(row.fact[:3])
        for row in audit.suspects
        if row.fix
    )
    return (
        f"{sum(is_planted[:60])}, {sum(is_planted)} of {len(is_planted)} rows | {fixed_count} | "
        f"{sum(is_deleted[:60])}, {sum(is_deleted)} of {len(is_deleted)} rows | {seconds:.2f}"
    )


def measure_large_graph() -> str:
    """Fit and audit a million triples with hubs and an inverse relation, and describe the cost."""
    rng = np.random.default_rng(0)
    heads = rng.integers(200_000, size=1_000_000)
    tails = (200_000 * rng.random(len(heads)) ** 3).astype(np.int64)
    table = np.column_stack([heads, rng.integers(40, size=len(heads)), tails])
    inverses = table[table[:, 1] == 0][:, ::-1] + [0, 40, 0]
    heads, relations, tails = rng.permutation(np.unique(np.vstack([table, inverses]), axis=0)).T
    start = time.process_time()
    rules = fit_rules(Graph(heads, relations, tails, np.arange(len(heads))))
    fit_end = time.process_time()
    audit = audit_facts(rules)
    reliable_count = sum(
        rule.is_reliable
        for relation in range(41)
        for rule in rules.list_rules(relation, len(heads))
    )
    return (
        f"{len(heads):,} triples: fit {fit_end - start:.1f} s, audit "
        f"{time.process_time() - fit_end:.1f} s, {reliable_count} reliable rules, peak memory "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB. "
        + " ".join(audit.omissions)
    )


def read_facts(path: Path, column_order: tuple[int, int, int] = (0, 1, 2)) -> list[Fact]:
    """Return the distinct rows of the TSV file `path`, with its columns in `column_order`."""
    head, relation, tail = column_order
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return list(dict.fromkeys((row[head], row[relation], row[tail]) for row in rows))


def _group_tails(facts: Sequence[Fact], ids: dict[str, int]) -> dict[tuple[str, str], list[int]]:
    tails = defaultdict(list)
    for head, relation, tail in facts:
        tails[head, relation].append(ids[tail])
    return tails


def _iter_measurements(
    graphs: dict[str, list[Fact]], data_directory: Path | None, seed: int
) -> Iterator[tuple[str, Measurement]]:
    for name, facts in graphs.items():
        yield f"{name}, questions", measure_prediction(*split_questions(facts, Random(seed)))
        shuffled = Random(seed).sample(facts, len(facts))
        yield (
            f"{name}, questions, shuffled",
            measure_prediction(*split_questions(shuffled, Random(seed))),
        )
        yield f"{name}, facts", measure_prediction(*split_facts(facts, Random(seed)))
    if data_directory:
        train, valid, test = (
            read_facts(data_directory / f"kinships_{part}.tsv")
            for part in ("train", "valid", "test")
        )
        yield "Kinships, validation file", measure_prediction(train, valid, test)
        yield "Kinships, test file", measure_prediction(train, test, valid)


def main() -> None:
    """Print the results as Markdown tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIRECTORY", help="royal92 and Kinships")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--large", action="store_true", help="measure only a million triples")
    options = parser.parse_args()
    if options.large:
        print(measure_large_graph())
        return
    rng = Random(options.seed)
    graphs = {
        "built-in family": [(fact[0], fact[1], fact[3]) for fact in generate_family()],
        "genealogy": generate_genealogy(rng),
        "geography": generate_geography(rng),
        "blocks": generate_blocks(rng),
        "sparse random": generate_random_graph(rng, 300, 2000),
        "dense random": generate_random_graph(rng, 30, 2000),
    }
    if options.data:
        graphs["royal92"] = read_facts(options.data / "royal92_family.tsv", (1, 0, 2))
    print("| graph, a tenth held out | derived right | derived wrong | MRR | overruled | fit, s |")
    print("|---|---|---|---|---|---|")
    for name, row in _iter_measurements(graphs, options.data, options.seed):
        print("| {} | {:.1%} | {:.2%} | {:.3f} | {} | {:.2f} |".format(name, *row), flush=True)
    print("\n| graph | wrong in top 60, 200 | fixed | deleted in top 60, 200 | audit, s |")
    print("|---|---|---|---|---|")
    for name in ("genealogy", "geography", "sparse random", "royal92"):
        if name in graphs:
            print(f"| {name} | {measure_audit(graphs[name], Random(options.seed))} |", flush=True)


if __name__ == "__main__":
    main()
