//! Holds the directions in which modules may depend on each other. `docs/ARCHITECTURE.md` gives them.

use std::{fs, path::Path};

/// Each module, and the modules and crates that it may not name.
const NEVER: [(&str, &str); 10] = [
    (
        "model",
        "analysis app cli cluster controller demo edit fleet history source ui kube k8s_openapi ratatui tokio rusqlite fs",
    ),
    (
        "analysis",
        "app cli cluster demo edit fleet history source ui kube k8s_openapi ratatui tokio rusqlite fs Utc Local",
    ),
    (
        "controller",
        "analysis app cli cluster demo edit fleet history source ui kube k8s_openapi ratatui tokio rusqlite fs Utc Local",
    ),
    ("fleet", "app cli cluster demo edit history source ui kube k8s_openapi ratatui tokio rusqlite fs"),
    ("history", "app cli demo edit ui kube k8s_openapi ratatui"),
    ("edit", "app cli cluster demo ui kube k8s_openapi ratatui"),
    ("cluster", "app cli demo edit history ui ratatui"),
    ("demo", "app cli cluster edit history ui kube k8s_openapi ratatui"),
    ("app", "cli cluster demo ui kube k8s_openapi ratatui"),
    ("ui", "cli cluster demo kube k8s_openapi rusqlite tokio"),
];

fn code_under(path: &Path) -> Vec<(String, String)> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| code_under(&entry.path())).collect(),
        Err(_) => vec![(path.display().to_string(), fs::read_to_string(path).expect("a source file"))],
    }
}

#[test]
fn modules_depend_only_in_the_designed_directions() {
    let mut breaches = Vec::new();
    for (module, forbidden) in NEVER {
        let files = code_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
        assert!(files.len() > 1, "src/{module} has gone");
        for (file, code) in files.iter().filter(|(file, _)| !file.ends_with("tests.rs")) {
            let shipped = code.split("#[cfg(test)]\nmod tests").next().unwrap_or_default();
            let names = |name: &&str| {
                shipped
                    .match_indices(&format!("{name}::"))
                    .any(|(at, _)| !shipped[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
            };
            breaches.extend(forbidden.split(' ').filter(names).map(|name| format!("{file} uses {name}")));
        }
    }
    assert_eq!(breaches, [""; 0]);
}
