"""Grid search for the transformer's hyperparameters, on seeds that the experiments do not use."""

from itertools import product
from statistics import mean

import torch

from reverie.experiments.tasks import TASKS
from reverie.experiments.transformer import Hyperparameters, Transformer

LEARNING_RATES = (1e-3, 3e-3, 1e-2)
WEIGHT_DECAYS = (0.1, 1.0, 3.0)
# The task, x value and seeds behind each accuracy column.
COLUMNS = (
    ("sums", 30, (2000, 2001, 2002, 2003)),
    ("share", 70, (2000,)),
    ("memorisation", 0, (2000,)),
)


def main() -> None:
    """Print a Markdown table with one row for each learning rate and weight decay."""
    torch.set_num_threads(1)
    print("| rate | weight decay | steps | held-out sums | x+y mod 23 from 70% | memorisation |")
    print("|---|---|---|---|---|---|")
    for learning_rate, weight_decay in product(LEARNING_RATES, WEIGHT_DECAYS):
        hyperparameters = Hyperparameters(learning_rate=learning_rate, weight_decay=weight_decay)
        cells = [str(learning_rate), str(weight_decay), str(hyperparameters.step_count)]
        for task_name, x, seeds in COLUMNS:
            accuracy = mean(
                TASKS[task_name].run_trial(Transformer(seed, hyperparameters), x, seed)["accuracy"]
                for seed in seeds
            )
            cells.append(f"{accuracy:.0%}")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
