"""From groups and votes to classes. Frozen values go in and come out; the caller makes the calls."""

from okstra.crosscheck.convergence.reducer import (
    apply_critic_gaps,
    apply_round,
    finalize,
    plan_gap_round,
    plan_round,
    seed,
)

__all__ = ["apply_critic_gaps", "apply_round", "finalize", "plan_gap_round", "plan_round", "seed"]
