"""Trains a sweep's missing runs, several at a time."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed

from hasoc_kit.sweeps.plan import Trial
from hasoc_kit.training.cross_validation import cross_validate
from hasoc_kit.training.executors.base import Executor
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace


def run_trials(trials: list[Trial], workspace: Workspace, executor: Executor) -> None:
    """A trial that fails is marked, and the others go on. A fault of this machine, such as a full disk, ends all."""
    twins = defaultdict(list)  # jointly trained subtasks: the first trains, the others take its folds
    for trial in trials:
        if not trial.run:
            twins[trial.job.record.key].append(trial)
    missing = sum(map(len, twins.values()))
    rest = f"; {missing:,} to make on {executor.description}" if missing else ""
    progress.note(f"Runs in the sweep: {len(trials):,}, of which {len(trials) - missing:,} exist{rest}.")

    def make(group: list[Trial]) -> list[Trial]:
        try:
            for trial in group:
                trial.run = cross_validate(trial.job, workspace, label=trial.label, trainer=executor.train)
                trial.status = "trained"
        except HasocError as error:
            for trial in group:
                if not trial.run:
                    trial.status, trial.error = "failed", str(error)
        return group

    threads, done = ThreadPoolExecutor(executor.slots + 1), 0
    try:
        with progress.bar("Sweeping", missing) as advance:
            for future in as_completed([threads.submit(make, group) for group in twins.values()]):
                for trial in future.result():
                    done += 1
                    advance(1)
                    progress.note(f"[{done}/{missing}] {_outcome(trial)}")
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        executor.stop()
        threads.shutdown()


def _outcome(trial: Trial) -> str:
    if trial.run:
        return f"{trial.run.name}: {trial.run.card}"
    return f"{'-'.join([*trial.contest, trial.label])} failed. {trial.error}"
