//! The kubectl command that makes the same change as an edit.

use serde_json::{Map, json};

use crate::{
    model::{Bound, Change, Kind, Note, Tone, shell_word},
    source::{FieldManagers, Identity},
};

/// Field managers that always apply with force, and so never meet a conflict.
const FORCING: [&str; 2] = ["argocd-controller", "kustomize-controller"];

/// Why no command is offered, if it would do harm: kubectl keeps ownership of what it patches.
pub fn objection(managers: &FieldManagers) -> Option<Note> {
    let applier = managers.appliers.iter().find(|name| !FORCING.contains(&name.as_str()))?;
    let text =
        format!("No kubectl command is offered: a patch could make the next server-side apply by {applier} fail.");
    Some(Note::new(Tone::Quiet, text))
}

/// Its words, each quoted for a shell.
pub fn command(change: &Change, identity: &Identity) -> Vec<String> {
    let (key, kind) = (&change.key, change.key.kind());
    let field = |bound: Bound| (bound.field(kind).to_owned(), json!(bound.of(change.to)));
    let spec: Map<_, _> = change.bounds().into_iter().map(field).collect();
    let resource = match (kind, change.api_version.split_once('/')) {
        // Old servers prefer v1, and a write through it reorders the metrics.
        (Kind::HorizontalPodAutoscaler, Some((group, version))) if version != "v2" => {
            format!("{}.{version}.{group}", kind.plural())
        }
        (Kind::HorizontalPodAutoscaler, _) => kind.short_name().to_owned(),
        _ => kind.name().to_lowercase(),
    };
    let (object, patch) = (format!("{resource}/{}", key.name()), json!({"spec": spec}).to_string());
    let flags = identity.kubectl_flags.iter().map(|flag| flag.as_str());
    let words = ["kubectl"].into_iter().chain(flags).chain([
        "-n",
        key.namespace(),
        "patch",
        &object,
        "--type=merge",
        "-p",
        &patch,
    ]);
    words.map(shell_word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{analysis::fixture::Hpa, model::WrittenBounds};

    #[test]
    fn the_command_sets_only_what_changes() {
        let so = Hpa::at(2).named(Kind::ScaledObject, "web").autoscaler;
        let identity = Identity { kubectl_flags: vec!["--context=prod".into()], ..Identity::default() };
        let command = command(&Change::of(&so, WrittenBounds { min: Some(2), max: None }), &identity).join(" ");
        assert_eq!(
            command,
            r#"kubectl --context=prod -n shop patch scaledobject/web --type=merge -p '{"spec":{"maxReplicaCount":null}}'"#
        );
    }
}
