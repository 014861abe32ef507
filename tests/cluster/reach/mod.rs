//! Any kubeconfig, many clusters, faults, the kiosk, and the user's own settings.

mod home;
mod proxies;
mod rights;
mod second;

mod kubeconfigs;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    // The first three are side by side, so that one second cluster serves them all.
    let topics = [
        kubeconfigs::tests(),
    ];
    topics.into_iter().flatten().collect()
}
