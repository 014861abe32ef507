//! What is recorded, what it survives, and the ways to look at it.

mod gaps;
mod identity;
mod looking;
mod past;
mod prometheus;
mod recording;
mod report;
mod steps;
mod store;
mod upgrade;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    [
        gaps::tests(),
        steps::tests(),
        prometheus::tests(),
        recording::tests(),
        identity::tests(),
        store::tests(),
        upgrade::tests(),
        looking::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
