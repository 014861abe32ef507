//! Tests of the built program, against real control planes and in a pseudo-terminal.

fn main() {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), Vec::new()).exit()
}
